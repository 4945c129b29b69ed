find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)

foreach(source matrix_product pipe_filter quicksort replay_network split_stencil)
  string(REPLACE _ - name ${source})
  add_executable(${name} ${source}.cpp)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL fmt::fmt weft-headers)
  if(BUILD_TESTING)
    add_test(NAME Examples.${name} COMMAND ${name})
    set_tests_properties(Examples.${name} PROPERTIES LABELS compiler TIMEOUT 300
      ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0;WEFT_DEVICES=cpu cpu-discrete")
  endif()
endforeach()

# DPC++ takes 3 GB, so nothing installs it.
find_program(WEFT_SYCL_COMPILER icpx DOC "DPC++, for the SYCL example")
if(WEFT_SYCL_COMPILER AND WEFT_SPIRV_LIBRARY)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/sycl/peaks.cpp)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sycl-peaks)
  add_custom_command(OUTPUT ${program} DEPENDS ${source} VERBATIM
    COMMAND ${WEFT_SYCL_COMPILER} -fsycl -std=c++20 ${source} -o ${program})
  add_custom_target(sycl-example ALL DEPENDS ${program})
  if(BUILD_TESTING)
    add_test(NAME Examples.sycl-peaks COMMAND ${program})
    set_tests_properties(Examples.sycl-peaks PROPERTIES LABELS spirv TIMEOUT 300
      ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0;SYCL_DEVICE_ALLOWLIST=BackendName:opencl")
  endif()
endif()

add_executable(built-in-matmul built_in_matmul.c)
target_link_libraries(built-in-matmul PRIVATE OpenCL::OpenCL weft-headers)
if(BUILD_TESTING)
  add_test(NAME Examples.built-in-matmul COMMAND built-in-matmul)
  set_tests_properties(Examples.built-in-matmul PROPERTIES LABELS tensor TIMEOUT 300
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0")
endif()

find_package(ZLIB REQUIRED)
add_executable(conjugate conjugate.cpp)
target_link_libraries(conjugate PRIVATE Weft::tensor)
add_executable(custom-operator custom_operator.cpp)
target_link_libraries(custom-operator PRIVATE Weft::tensor)
add_executable(train-digits train_digits.cpp)
target_link_libraries(train-digits PRIVATE Weft::tensor fmt::fmt ZLIB::ZLIB)
if(BUILD_TESTING)
  add_test(NAME Examples.conjugate COMMAND conjugate)
  add_test(NAME Examples.custom-operator COMMAND custom-operator)
  # tools/test.sh fetches the file.
  add_test(NAME Examples.train-digits COMMAND train-digits ${PROJECT_BINARY_DIR}/digits.csv.gz)
  set_tests_properties(Examples.conjugate Examples.custom-operator Examples.train-digits PROPERTIES LABELS tensor TIMEOUT 300
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0")
endif()
