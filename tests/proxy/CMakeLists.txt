# Another vendor's driver is not built for the sanitizers.
if(WEFT_SANITIZE)
  return()
endif()

weft_test(proxy-test LABEL proxy SOURCES discovery_test.cpp)
target_compile_definitions(proxy-test PRIVATE OTHER_ICD="${WEFT_OTHER_ICD}" WEFT_LIBRARY="$<TARGET_FILE:weft>")

add_test(NAME Proxy.Contract COMMAND api-test --gtest_brief=1 --gtest_filter=On/*-${WEFT_OTHER_ICD_LACKS})
add_test(NAME Proxy.SharesAContextWithTheCpu COMMAND split-stencil)
set(settings OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd WEFT_PROXY=${WEFT_OTHER_ICD} WEFT_TEST_DRIVER=proxy
  "WEFT_DEVICES=cpu proxy" WEFT_CACHE_MB=0 POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
set_tests_properties(Proxy.Contract Proxy.SharesAContextWithTheCpu PROPERTIES LABELS proxy TIMEOUT 600 ENVIRONMENT "${settings}")
