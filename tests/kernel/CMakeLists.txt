find_package(fmt REQUIRED)
weft_test(builtin_tests LABEL kernel
  SOURCES address_space_test.cpp async_copy_test.cpp atomic_test.cpp bfloat_dot_test.cpp call_batch.cpp common_test.cpp
          convert_test.cpp geometric_test.cpp integer_test.cpp load_store_test.cpp lock_test.cpp relational_test.cpp scalar_type.cpp
          shuffle_test.cpp work_item_test.cpp
  LIBRARIES fmt::fmt)
# The cost model runs most locks as scalar code.
add_test(NAME LocksInLanes COMMAND builtin_tests --gtest_filter=*Locks.*:Waits.*)
set_tests_properties(LocksInLanes PROPERTIES LABELS kernel TIMEOUT 300 ENVIRONMENT WEFT_CPU_VARIANT=lanes)
foreach(way dot widened)
  add_test(NAME BfloatDot/${way} COMMAND builtin_tests --gtest_filter=BfloatDot.*)
  set_tests_properties(BfloatDot/${way} PROPERTIES LABELS kernel TIMEOUT 300 ENVIRONMENT WEFT_CPU_BFLOAT16=${way})
endforeach()

find_package(Python3 REQUIRED)
function(weft_completeness_test name)
  add_test(NAME Builtins.DefineEveryOverloadOf${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/completeness.py ${WEFT_LLVM_ROOT}/bin
            ${PROJECT_BINARY_DIR}/lib/kernel/builtins.a ${ARGN})
  set_tests_properties(Builtins.DefineEveryOverloadOf${name} PROPERTIES LABELS kernel)
endfunction()
if(NOT WEFT_BUILT_WEFTC)
  weft_completeness_test(Version1 CL1.2)
  weft_completeness_test(Version3 CL3.0)
  weft_completeness_test(Version3WithGenericPointers CL3.0 __opencl_c_generic_address_space)
endif()

add_subdirectory(group)
add_subdirectory(image)
add_subdirectory(math)
