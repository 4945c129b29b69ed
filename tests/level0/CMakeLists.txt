# The stand-in imports SPIR-V with the translator. The sanitizer builds use that of the normal build.
if(WEFT_SANITIZE OR NOT WEFT_SPIRV_LIBRARY OR NOT WEFT_LEVEL0_INCLUDE)
  return()
endif()

find_package(fmt REQUIRED)

# The loader wants a function for every table of its headers. These leave theirs empty.
set(empty_tables "")
foreach(api ze zes zet)
  file(STRINGS ${WEFT_LEVEL0_INCLUDE}/level_zero/${api}_ddi.h names REGEX "^${api}Get[A-Za-z]+ProcAddrTable\\($")
  foreach(name ${names})
    string(APPEND empty_tables "extern \"C\" [[gnu::weak, gnu::visibility(\"default\")]] int ${name}) { return 0; }\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT empty_tables.cpp CONTENT "${empty_tables}")
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/empty_tables.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(level0-stand-in MODULE stand_in/commands.cpp stand_in/devices.cpp stand_in/images.cpp stand_in/kernels.cpp stand_in/memory.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/empty_tables.cpp)
set_target_properties(level0-stand-in PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(level0-stand-in PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(level0-stand-in PRIVATE weft-devices)
target_link_options(level0-stand-in PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
target_precompile_headers(level0-stand-in REUSE_FROM weft-support)

# level0_test(<name> <program> <filter> [<setting>...])
# Runs those tests of a program on the stand-in. The validation layer fails a call that it objects to.
function(level0_test name program filter)
  set(loader ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:level0-stand-in> ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)
  add_test(NAME Level0.${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(Level0.${name} PROPERTIES LABELS level0 TIMEOUT 900
    ENVIRONMENT "${loader};WEFT_DEVICES=level0;WEFT_TEST_DRIVER=level0;${ARGN}")
endfunction()

weft_test_program(level0-fault-test fault_test.cpp)
add_dependencies(level0-fault-test level0-stand-in weft)

level0_test(Faults level0-fault-test *)
level0_test(Contract api-test On/*)
level0_test(Copies builtin_tests AsyncCopy.*)
level0_test(Textures image-builtin-tests Textures.*)
# The stand-in's GPUs have no sub-groups of 4, and promise them no independent progress.
level0_test(SubGroups group-test -*/required4:*Progress*:*Declarations* STAND_IN_SPIRV_MINOR=3)
level0_test(SubGroupsWithoutABallot group-test *Intel*)
level0_test(Tensors tensor-test -Large.*:TwoDevices.*)
set_tests_properties(Level0.Tensors PROPERTIES LABELS "level0;tensor")

# Intel's own driver, for a GPU that is not there. It compiles and submits, and executes nothing.
find_library(WEFT_INTEL_DRIVER libze_intel_gpu.so.1 DOC "Intel's Level Zero driver")
find_program(WEFT_OCLOC ocloc DOC "Intel's offline compiler")
weft_test_program(level0-intel-test intel_test.cpp)
target_link_libraries(level0-intel-test PRIVATE fmt::fmt)
target_compile_definitions(level0-intel-test PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
add_dependencies(level0-intel-test weft)

# intel_test(<name> <generation> <program> <filter>)
function(intel_test name generation program filter)
  set(settings NEOReadDebugKeys=1 SetCommandStreamReceiver=1 AUBDumpCaptureFileName=/dev/null
    ProductFamilyOverride=${generation} OCLOC_DEVICE=${generation} ZE_ENABLE_ALT_DRIVERS=${WEFT_INTEL_DRIVER})
  if(generation STREQUAL dg2)
    list(APPEND settings HardwareInfoOverride=2x4x16 OverrideMaxWorkgroupSize=1024)
  endif()
  add_test(NAME Level0.${name}/${generation} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(Level0.${name}/${generation} PROPERTIES LABELS level0 TIMEOUT 900
    ENVIRONMENT "${settings};WEFT_DEVICES=level0;WEFT_TEST_DRIVER=level0;WEFT_CACHE_MB=0")
endfunction()

# The same, for tests that check results. Those are all wrong, and there are no timestamps. So only the log counts.
function(intel_accepts name generation program filter)
  intel_test(${ARGV})
  set_property(TEST Level0.${name}/${generation} APPEND PROPERTY ENVIRONMENT WEFT_LOG=1)
  set_tests_properties(Level0.${name}/${generation} PROPERTIES
    PASS_REGULAR_EXPRESSION "[1-9][0-9]* tests from [0-9]+ test suites? ran"
    FAIL_REGULAR_EXPRESSION "no Level Zero device;the GPU is;GPU's compiler;cannot generate code;Level Zero's error 0x[0-9a-f][0-9a-f]")
endfunction()

if(WEFT_INTEL_DRIVER AND WEFT_OCLOC)
  foreach(generation tgllp dg2)
    intel_test(MachineCode ${generation} level0-intel-test Intel.*)
    # The long chain takes half a minute.
    intel_accepts(Submits ${generation} api-test On/Contract.*-*AVeryLongChain*)
    intel_accepts(SubmitsTextures ${generation} image-builtin-tests Textures.*)
    intel_accepts(SubmitsSubGroups ${generation} group-test *Intel*-*/double)
  endforeach()
  intel_accepts(SubmitsBuiltins tgllp builtin_tests *)
  intel_accepts(SubmitsMath tgllp math-test *)
  intel_accepts(SubmitsRandomKernels dg2 differential-tests *)
  intel_test(InstructionCounts tgllp level0-intel-test Math/*)
endif()

# An empty file hides the loader.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no-loader/libze_loader.so.1 "")
add_test(NAME Level0.WithoutALoaderTheLogSaysSo COMMAND clinfo --list)
set_tests_properties(Level0.WithoutALoaderTheLogSaysSo PROPERTIES LABELS level0
  PASS_REGULAR_EXPRESSION "no Level Zero device: cannot open the loader.*Device #0" FAIL_REGULAR_EXPRESSION "Device #1"
  ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no-loader;WEFT_DEVICES=level0 cpu;WEFT_LOG=1;OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/icd")
