find_package(fmt REQUIRED)
weft_test(math-test LABEL kernel LIBRARIES fmt::fmt
          SOURCES accuracy_test.cpp overloads_test.cpp prescribed_values_test.cpp references.cpp)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Without FMA, the functions round differently and take other paths.
  add_test(NAME MathWithoutFma COMMAND math-test --gtest_filter=MathAccuracy.*:MathValues.*)
  set_tests_properties(MathWithoutFma PROPERTIES LABELS kernel TIMEOUT 300 ENVIRONMENT WEFT_CPU_TARGET=x86-64-v2)
endif()
