add_library(weft-print-format STATIC ${CMAKE_CURRENT_LIST_DIR}/print_format.cpp)
target_link_libraries(weft-print-format PUBLIC weft-support)
