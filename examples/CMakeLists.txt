find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(matrix-product matrix_product.cpp)
target_link_libraries(matrix-product PRIVATE OpenCL::OpenCL fmt::fmt-header-only)

if(BUILD_TESTING)
  add_test(NAME Examples.MatrixProductIsRight COMMAND matrix-product)
  set_tests_properties(Examples.MatrixProductIsRight PROPERTIES LABELS compiler TIMEOUT 300
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0")
endif()
