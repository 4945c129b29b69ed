# The sanitizer builds leave the tensor library out.
if(WEFT_SANITIZE)
  return()
endif()

weft_test_program(tensor-test bfloat_test.cpp cases.cpp exchange_test.cpp fault_test.cpp indexing_test.cpp layer_test.cpp
  operator_test.cpp product_test.cpp schema_test.cpp semantics_test.cpp sparse_test.cpp spelling_test.cpp
  string_test.cpp user_memory_test.cpp)
target_link_libraries(tensor-test PRIVATE Weft::tensor)
set_source_files_properties(exchange_test.cpp operator_test.cpp PROPERTIES COMPILE_DEFINITIONS CASES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(tensor-test weft)

# tensor_test(<name> <settings> <command>...)
# The tests of one device share a process, and so their kernels.
function(tensor_test name settings)
  add_test(NAME Tensor.${name} COMMAND ${ARGN} --gtest_brief=1)
  set_tests_properties(Tensor.${name} PROPERTIES LABELS tensor TIMEOUT 900 ENVIRONMENT "${settings}")
endfunction()

set(suite $<TARGET_FILE:tensor-test>)
set(on_one_small_device ${suite} --gtest_filter=-Large.*:TwoDevices.*)
tensor_test(Cpu "WEFT_DEVICES=cpu cpu-discrete" ${suite})
tensor_test(CpuWithBfloatPairs "WEFT_DEVICES=cpu;WEFT_CPU_BFLOAT16=dot" ${suite} --gtest_filter=*Bfloat*)
tensor_test(Cuda "WEFT_DEVICES=cuda;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/stand-in" ${on_one_small_device})
tensor_test(Remote "" $<TARGET_FILE:with-server> ${PROJECT_BINARY_DIR}/icd ${on_one_small_device})
# It would otherwise compile each kernel again for each size of group, and vectorise kernels that run for microseconds.
set(quick_builds POCL_WORK_GROUP_SPECIALIZATION=0 POCL_WORK_GROUP_METHOD=loops)
# Its builds still take minutes, so it runs every third test.
set(sample GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=0)
tensor_test(AnotherVendor "WEFT_TEST_ICD=${WEFT_OTHER_ICD};${quick_builds};${sample}" ${on_one_small_device})
# The longest of all tests starts first.
set_tests_properties(Tensor.AnotherVendor PROPERTIES COST 200)
