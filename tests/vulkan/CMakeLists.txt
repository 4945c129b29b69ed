# tools/test.sh puts Mesa's lavapipe and Khronos's validation layer there.
set(lavapipe ${PROJECT_SOURCE_DIR}/build/lavapipe)
if(WEFT_SANITIZE OR NOT WEFT_VMA_INCLUDE OR NOT EXISTS ${lavapipe})
  return()
endif()

# vulkan_test(<name> <settings> <command>...)
# Any word from the layer fails the test.
function(vulkan_test name settings)
  add_test(NAME Vulkan.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_lavapipe.sh ${ARGN})
  set_tests_properties(Vulkan.${name} PROPERTIES LABELS vulkan TIMEOUT 900 FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)"
    ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;GTEST_BRIEF=1;${settings}")
endfunction()

add_library(altered-vulkan MODULE altered_driver.cpp)
set_target_properties(altered-vulkan PROPERTIES POSITION_INDEPENDENT_CODE ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
target_compile_definitions(altered-vulkan PRIVATE REAL_DRIVER="${lavapipe}/lib/libvulkan_lvp.so")
file(GENERATE OUTPUT altered.json
  CONTENT [[{"file_format_version": "1.0.0", "ICD": {"api_version": "1.3.0", "library_path": "$<TARGET_FILE:altered-vulkan>"}}]])
weft_test_program(vulkan-device-test device_test.cpp)
add_dependencies(vulkan-device-test altered-vulkan weft)
vulkan_test(Device VK_ICD_FILENAMES=${CMAKE_CURRENT_BINARY_DIR}/altered.json $<TARGET_FILE:vulkan-device-test>)

# The layer takes a minute over the long chain's batches, and lavapipe over the large product.
vulkan_test(Contract GTEST_FILTER=On/*-*AVeryLongChain*:*SpansSeveralBlocks* $<TARGET_FILE:api-test>)
vulkan_test(RandomKernels "" $<TARGET_FILE:differential-tests>)
# Work-items of a GPU may not wait for each other.
vulkan_test(Builtins GTEST_FILTER=-*Locks.*:Waits.* $<TARGET_FILE:builtin_tests>)
vulkan_test(Math "" $<TARGET_FILE:math-test>)
vulkan_test(Groups GTEST_FILTER=-*/required16:*/required32:*Progress*:*Declarations* $<TARGET_FILE:group-test>)
vulkan_test(Images "" $<TARGET_FILE:image-builtin-tests>)
vulkan_test(Tensors GTEST_FILTER=-Large.*:TwoDevices.* $<TARGET_FILE:tensor-test>)
