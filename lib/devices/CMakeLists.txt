include(common/print_format.cmake)

# Only the header is needed to build; the library is opened at run time.
find_path(WEFT_HWLOC_INCLUDE hwloc.h REQUIRED)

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
  cpu/topology.cpp
  cpu/workspace.cpp)
target_include_directories(weft-devices SYSTEM PRIVATE ${WEFT_HWLOC_INCLUDE})
target_link_libraries(weft-devices PUBLIC weft-binary weft-support PRIVATE weft-print-format ${CMAKE_DL_LIBS})
target_precompile_headers(weft-devices REUSE_FROM weft-support)
