# A libFuzzer program for each parser. They bring their own sanitizers.
file(GLOB fuzzer_runtime ${WEFT_LLVM_ROOT}/lib/clang/*/lib/linux/libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a)
if(WEFT_SANITIZE OR NOT fuzzer_runtime OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

set(WEFT_FUZZ_BUDGET -runs=20000 CACHE STRING "How long each fuzzer runs, such as -max_total_time=600")

add_library(fuzzer-entry OBJECT entry.cpp)
target_compile_options(fuzzer-entry PUBLIC -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -O0 -g1)
target_link_options(fuzzer-entry PUBLIC -fsanitize=fuzzer,address,undefined)

# weft_fuzzer(<name> [SEEDS <folder>...] SOURCES <file under lib>... [LIBRARIES <target>...])
# Only <name>.cpp and those sources guide the fuzzer.
function(weft_fuzzer name)
  cmake_parse_arguments(FUZZER "" "" "SEEDS;SOURCES;LIBRARIES" ${ARGN})
  list(TRANSFORM FUZZER_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  list(TRANSFORM FUZZER_SEEDS PREPEND ${PROJECT_SOURCE_DIR}/tests/)
  add_library(fuzzed-${name} OBJECT ${FUZZER_SOURCES})
  target_link_libraries(fuzzed-${name} PUBLIC fuzzer-entry ${FUZZER_LIBRARIES} weft-support)
  # clang-tidy checks a file once for each command that compiles it.
  set_target_properties(fuzzed-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE fuzzer-entry fuzzed-${name})
  # In a unity build, a library's only object has these sources too. The first definition wins.
  target_link_options(fuzz-${name} PRIVATE LINKER:--allow-multiple-definition)
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # New inputs go to the first folder.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_test(NAME Fuzz.${name} COMMAND fuzz-${name} -seed=1 ${WEFT_FUZZ_BUDGET} ${name} ${FUZZER_SEEDS})
  set_tests_properties(Fuzz.${name} PROPERTIES LABELS fuzz ENVIRONMENT OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd)
endfunction()

weft_fuzzer(decoder SOURCES devices/remote/wire/frames.cpp devices/remote/wire/protocol.cpp)
set_tests_properties(Fuzz.decoder PROPERTIES LABELS "fuzz;remote")
weft_fuzzer(binary SEEDS binary/fixtures SOURCES binary/program_binary.cpp LIBRARIES weft-binary)
weft_fuzzer(cache SOURCES binary/kernel_cache.cpp LIBRARIES weft-binary)
weft_fuzzer(print_format SEEDS fuzz/seeds/print_format SOURCES devices/common/print_format.cpp)

weft_fuzzer(options SEEDS fuzz/seeds/options SOURCES compiler/frontend/options.cpp
  LIBRARIES ${WEFT_LLVM_ROOT}/lib/libLLVMSupport.a ${WEFT_LLVM_ROOT}/lib/libLLVMDemangle.a)
set_source_files_properties(${PROJECT_SOURCE_DIR}/lib/compiler/frontend/options.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${WEFT_LLVM_ROOT}/include")

weft_fuzzer(tensor_files SEEDS tensor/numpy fuzz/seeds/safetensors
  SOURCES tensor/files/file.cpp tensor/files/float8.cpp tensor/files/foreign.cpp tensor/files/npy.cpp
  tensor/files/npz.cpp tensor/files/safetensors.cpp LIBRARIES Weft::tensor ${WEFT_LIBZIP})
weft_fuzzer(schema SEEDS fuzz/seeds/schema SOURCES tensor/library/parse_schema.cpp tensor/library/print_schema.cpp
  LIBRARIES Weft::tensor)
