# The package `weft`. It is put together in build/python, so that folder can be on PYTHONPATH.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG HINTS ${PROJECT_SOURCE_DIR}/build/python-packages/nanobind/cmake)
if(NOT nanobind_FOUND)
  message(WARNING "nanobind was not found, so there will be no Python module. tools/run.sh installs it.")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/weft)
file(MAKE_DIRECTORY ${package})
foreach(name __init__.py py.typed pytorch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${name} ${package}/${name} SYMBOLIC)
endforeach()
# PyTorch finds a backend among the entry points of what is installed. pyproject.toml has the same for the wheel.
file(WRITE ${package}-${PROJECT_VERSION}.dist-info/METADATA "Metadata-Version: 2.1\nName: weft\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}-${PROJECT_VERSION}.dist-info/entry_points.txt "[torch_dynamo_backends]\nweft = weft.pytorch:backend\n")

nanobind_add_module(weft-python NB_SUPPRESS_WARNINGS
  core/exchange.cpp core/functions.cpp core/layers.cpp core/module.cpp core/streams.cpp core/tensor.cpp)
target_link_libraries(weft-python PRIVATE weft-tensor)
target_include_directories(weft-python SYSTEM PRIVATE ${WEFT_DLPACK_INCLUDE})
set_target_properties(weft-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH $ORIGIN/../weft_opencl/lib)
# nanobind's own sources are not ours to warn about, or to lint.
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF UNITY_BUILD OFF)
# It would take `add_` and the like for private names.
nanobind_add_stub(weft-python-stub MODULE _core INCLUDE_PRIVATE OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS weft-python)

if(SKBUILD)
  add_dependencies(weft weft-python-stub)
  install(TARGETS weft-tensor COMPONENT wheel EXCLUDE_FROM_ALL LIBRARY DESTINATION lib NAMELINK_SKIP)
  install(TARGETS weft-python COMPONENT wheel EXCLUDE_FROM_ALL LIBRARY DESTINATION ${SKBUILD_PLATLIB_DIR}/weft)
  install(DIRECTORY weft COMPONENT wheel EXCLUDE_FROM_ALL DESTINATION ${SKBUILD_PLATLIB_DIR} PATTERN __pycache__ EXCLUDE)
  install(FILES ${package}/_core.pyi COMPONENT wheel EXCLUDE_FROM_ALL DESTINATION ${SKBUILD_PLATLIB_DIR}/weft)
endif()
