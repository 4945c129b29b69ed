if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/math)
  add_subdirectory(math)
endif()
