include(common/print_format.cmake)

add_library(weft-devices STATIC
  discovery.cpp
  cpu/device.cpp
  cpu/grouping.cpp
  cpu/image.cpp
  cpu/job.cpp
  cpu/machine.cpp
  cpu/pool.cpp
  cpu/program.cpp
  cpu/shared_object.cpp
  cpu/shares.cpp
  cpu/workspace.cpp)
target_link_libraries(weft-devices PUBLIC weft-binary weft-support PRIVATE weft-print-format ${CMAKE_DL_LIBS})
