weft_test(api-test LABEL api SOURCES
  buffer_extensions_test.cpp
  buffer_test.cpp
  built_in_kernel_test.cpp
  command_buffer_test.cpp
  contract.cpp
  device_enqueue_test.cpp
  devices_test.cpp
  event_test.cpp
  gemm_test.cpp
  image_extensions_test.cpp
  image_test.cpp
  kernel_test.cpp
  language_test.cpp
  pipe_test.cpp
  platform_test.cpp
  program_test.cpp
  random_graph_test.cpp
  semaphore_test.cpp
  shared_memory_test.cpp
  spirv_export_test.cpp
  spirv_repair_test.cpp
  spirv_test.cpp
  sub_device_test.cpp
  tensor_test.cpp
  unified_memory_test.cpp)
add_dependencies(api-test weft)
find_package(fmt REQUIRED)
target_link_libraries(api-test PRIVATE fmt::fmt)

add_executable(unload-while-busy unload_while_busy.cpp)
target_link_libraries(unload-while-busy PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(unload-while-busy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Library.SurvivesUnloadReloadAndExitWithWorkPending COMMAND unload-while-busy $<TARGET_FILE:weft>)

add_test(NAME Library.ExportsOnlyOpenClNames COMMAND ${CMAKE_NM} --dynamic --defined-only $<TARGET_FILE:weft>)
set_tests_properties(Library.ExportsOnlyOpenClNames PROPERTIES PASS_REGULAR_EXPRESSION "^([0-9a-f]+ T cl[A-Za-z]+\n)+$")

add_test(NAME Library.LinksNoLlvm COMMAND ldd $<TARGET_FILE:weft>)
set_tests_properties(Library.LinksNoLlvm PROPERTIES FAIL_REGULAR_EXPRESSION "libLLVM;libclang-cpp")

add_test(NAME Library.AnswersClinfoWithoutError COMMAND clinfo)
set_tests_properties(Library.AnswersClinfoWithoutError PROPERTIES
  PASS_REGULAR_EXPRESSION "Device Version +OpenCL 3.[01] Weft"
  FAIL_REGULAR_EXPRESSION "error -?[0-9]+>;size mismatch")
# A sanitized library loads only into a sanitized program.
if(WEFT_SANITIZE)
  set_tests_properties(Library.AnswersClinfoWithoutError PROPERTIES DISABLED TRUE)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
  LABELS api TIMEOUT 300 ENVIRONMENT "OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd;WEFT_CACHE_MB=0")

add_test(NAME GemmWithBfloatPairs COMMAND api-test --gtest_filter=*Gemm*Type*/Cpu:*Gemm*Bfloat*/Cpu)
set_tests_properties(GemmWithBfloatPairs PROPERTIES LABELS api TIMEOUT 300 ENVIRONMENT WEFT_CPU_BFLOAT16=dot)
