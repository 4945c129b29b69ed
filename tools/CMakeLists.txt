find_package(CLI11 REQUIRED)

if(NOT WEFT_BUILT_WEFTC)
  add_subdirectory(weftc)
endif()
if(WEFT_DRIVER_ONLY)
  return()
endif()

add_executable(weft-settings settings/main.cpp)
target_link_libraries(weft-settings PRIVATE weft-support)

add_subdirectory(bench)
add_subdirectory(weftd)
