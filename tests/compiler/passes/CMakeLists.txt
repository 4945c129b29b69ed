# Each file is named after the pass that it tests, and holds FileCheck's expectations in its comments.
file(GLOB files CONFIGURE_DEPENDS *.ll)
foreach(file IN LISTS files)
  cmake_path(GET file STEM pass)
  add_test(NAME Pass.${pass} COMMAND bash -o pipefail -c [["$0" --pass "$1" "$2" | "$3" "$2"]]
           $<TARGET_FILE:weftc> ${pass} ${file} ${WEFT_LLVM_ROOT}/bin/FileCheck)
  set_tests_properties(Pass.${pass} PROPERTIES LABELS compiler)
endforeach()
