# The sanitizer builds are for the runtime's own tests, and leave the tools out.
if(WEFT_SANITIZE)
  return()
endif()

weft_test(bench-test LABEL cpu SOURCES bench_test.cpp LIBRARIES weft-bench-parts)
add_dependencies(bench-test weft)

add_test(NAME Bench.EveryKernelIsRight COMMAND weft-bench --check)
add_test(NAME Bench.TransfersAndProductsAreRight COMMAND weft-bench --check --only transfers,products)
set_tests_properties(Bench.EveryKernelIsRight Bench.TransfersAndProductsAreRight PROPERTIES LABELS cpu TIMEOUT 300
  ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd FAIL_REGULAR_EXPRESSION "build failed|refused")
