find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)

foreach(source matrix_product replay_network split_stencil)
  string(REPLACE _ - name ${source})
  add_executable(${name} ${source}.cpp)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL fmt::fmt-header-only weft-headers)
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
  set_tests_properties(Examples.built-in-matmul PROPERTIES LABELS api TIMEOUT 300
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0")
endif()
