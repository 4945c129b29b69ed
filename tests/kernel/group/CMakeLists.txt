weft_test(group-test LABEL kernel LIBRARIES fmt::fmt
  SOURCES declarations_test.cpp intel_block_test.cpp irregular_values_test.cpp progress_test.cpp
          sub_group_control_flow_test.cpp sub_group_test.cpp work_group_test.cpp ../scalar_type.cpp)

# The types differ only in the library, so a type of each size and kind is enough for the other widths.
set(typed "*/char:*/ulong:*/half:*/float:*/double:*/us")
foreach(width 1 4 8 16)
  add_test(NAME GroupsAtWidth${width} COMMAND group-test --gtest_filter=${typed}:*/native:WorkGroup.*)
  set_tests_properties(GroupsAtWidth${width} PROPERTIES LABELS kernel TIMEOUT 300 ENVIRONMENT WEFT_CPU_WIDTH=${width})
endforeach()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Vectors wider than a register, and no instruction that permutes one.
  add_test(NAME GroupsWithoutAvx COMMAND group-test --gtest_filter=*/ulong:*/float:*/native:*/required32:WorkGroup.*)
  set_tests_properties(GroupsWithoutAvx PROPERTIES LABELS kernel TIMEOUT 300 ENVIRONMENT WEFT_CPU_TARGET=x86-64)
endif()
