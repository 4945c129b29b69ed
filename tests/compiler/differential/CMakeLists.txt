weft_test(differential-tests LABEL compiler
  SOURCES differential_test.cpp expressions.cpp generator.cpp reference.cpp statements.cpp
  LIBRARIES weft-support ${CMAKE_DL_LIBS})
set_source_files_properties(reference.cpp PROPERTIES COMPILE_DEFINITIONS
  "TRIPLE=\"${CMAKE_SYSTEM_PROCESSOR}-linux-gnu\";CLANG=\"${WEFT_LLVM_ROOT}/bin/clang\";PRELUDE=\"${CMAKE_CURRENT_SOURCE_DIR}/reference_prelude.cl\"")
# The reference build of a kernel calls back into the test.
set_target_properties(differential-tests PROPERTIES ENABLE_EXPORTS ON)
