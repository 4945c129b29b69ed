add_subdirectory(passes)

weft_test(compiler-tests LABEL compiler
  SOURCES arm_code_test.cpp offline_test.cpp register_pressure_test.cpp source_test.cpp strategy_test.cpp tile_test.cpp
          vectorizer_test.cpp)
target_compile_definitions(compiler-tests PRIVATE WEFTC="$<TARGET_FILE:weftc>" SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(compiler-tests PRIVATE weft-support)

add_subdirectory(differential)

if(WEFT_SPIRV_LIBRARY)
  add_test(NAME Spirv.RandomKernelsComeBackTheSame COMMAND differential-tests --gtest_brief=1)
  set_tests_properties(Spirv.RandomKernelsComeBackTheSame PROPERTIES LABELS spirv TIMEOUT 900
    ENVIRONMENT "WEFT_TEST_SPIRV=1;WEFT_TEST_DRIVER=cpu;WEFT_TEST_SEEDS=0-7")
endif()

add_test(NAME Debuggable.RandomKernelsStayTheSame COMMAND differential-tests --gtest_brief=1)
set_tests_properties(Debuggable.RandomKernelsStayTheSame PROPERTIES LABELS compiler TIMEOUT 900
  ENVIRONMENT "WEFT_TEST_OPTIONS=-g;WEFT_TEST_DRIVER=cpu;WEFT_TEST_SEEDS=0-7")
