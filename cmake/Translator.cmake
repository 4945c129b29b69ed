# Khronos's translator from SPIR-V, as conda-forge builds it. Devices take SPIR-V only if it is in lib/weft.
#
# The library asks for libLLVM.so.22.1. weftc has LLVM linked in, so it takes that name itself and exports what the
# library needs. There is then no second copy of LLVM, and weftc pays nothing until it loads the library.
set(translator_name libLLVMSPIRVLib.so.22.1)
find_library(WEFT_SPIRV_LIBRARY ${translator_name} DOC "The library of Khronos's SPIRV-LLVM-Translator, for LLVM 22")
if(NOT WEFT_SPIRV_LIBRARY)
  message(WARNING "${translator_name} was not found, so devices will take no SPIR-V. See doc/spirv.md.")
  return()
endif()
configure_file(${WEFT_SPIRV_LIBRARY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft/${translator_name} COPYONLY)

execute_process(COMMAND ${WEFT_LLVM_ROOT}/bin/llvm-nm --dynamic --undefined-only --just-symbol-name ${WEFT_SPIRV_LIBRARY}
  OUTPUT_VARIABLE undefined COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n@]+@LLVM_22.1" needed "${undefined}")
list(TRANSFORM needed REPLACE "@.*" "")
list(JOIN needed " " words)
file(CONFIGURE OUTPUT translator.list CONTENT "{ ${needed}; };\n")
file(CONFIGURE OUTPUT translator.ld CONTENT "EXTERN(${words})\nVERSION { LLVM_22.1 { ${needed}; }; }\n")
set(translator_scripts ${CMAKE_CURRENT_BINARY_DIR}/translator.list ${CMAKE_CURRENT_BINARY_DIR}/translator.ld)
target_link_options(weftc PRIVATE LINKER:-soname,libLLVM.so.22.1
  -Xlinker --dynamic-list=${CMAKE_CURRENT_BINARY_DIR}/translator.list ${CMAKE_CURRENT_BINARY_DIR}/translator.ld)
set_target_properties(weftc PROPERTIES LINK_DEPENDS "${translator_scripts}")
