find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)

foreach(source matrix_product replay_network split_stencil)
  string(REPLACE _ - name ${source})
  add_executable(${name} ${source}.cpp)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL fmt::fmt weft-headers)
  if(BUILD_TESTING)
    add_test(NAME Examples.${name} COMMAND ${name})
    set_tests_properties(Examples.${name} PROPERTIES LABELS compiler TIMEOUT 300
      ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0;WEFT_DEVICES=cpu cpu-discrete")
  endif()
endforeach()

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
