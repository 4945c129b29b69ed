if(WEFT_SANITIZE OR NOT TARGET weft-python)
  return()
endif()

# python_test(<name> <settings> <command>...)
function(python_test name settings)
  add_test(NAME Python.${name} COMMAND ${ARGN} -p no:cacheprovider --quiet WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Python.${name} PROPERTIES LABELS python TIMEOUT 900
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;PYTHONDONTWRITEBYTECODE=1;WEFT_DEVICES=cpu cpu-discrete;${settings}")
endfunction()

# tools/test.sh fills both of these folders.
find_package(Python COMPONENTS Interpreter)
set(package PYTHONPATH=${PROJECT_BINARY_DIR}/python)
python_test(Module ${package}:${PROJECT_SOURCE_DIR}/build/python-packages ${Python_EXECUTABLE} -m pytest test_module.py)
find_program(WEFT_PYTORCH_PYTHON python PATHS ${PROJECT_SOURCE_DIR}/build/pytorch/bin NO_DEFAULT_PATH)
if(WEFT_PYTORCH_PYTHON)
  python_test(PyTorch ${package} ${WEFT_PYTORCH_PYTHON} -m pytest test_pytorch.py)
  python_test(PyTorchRemote ${package} $<TARGET_FILE:with-server> ${PROJECT_BINARY_DIR}/icd
    ${WEFT_PYTORCH_PYTHON} -m pytest test_pytorch.py -k "trains_a_cnn or changed_weight")
endif()
