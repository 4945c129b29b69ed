# The component `driver` is all that an OpenCL program needs. Its folders are fixed, since the library finds weftc in
# ../bin. `icd` registers it with the ICD loader, and `wheel` does that in a Python environment.
install(TARGETS weft weftc COMPONENT driver LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
if(WEFT_SPIRV_LIBRARY)
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft DESTINATION lib COMPONENT driver)
endif()
if(WEFT_PACKAGE)
  install(FILES ${WEFT_LLVM_LICENSES} DESTINATION share/doc/weft/licenses/LLVM COMPONENT driver)
  install(FILES ${WEFT_SPIRV_LICENSE} DESTINATION share/doc/weft/licenses/SPIRV-LLVM-Translator COMPONENT driver)
  install(FILES ${allocator_folder}/LICENSE.TXT DESTINATION share/doc/weft/licenses/VulkanMemoryAllocator COMPONENT driver)
endif()

# The prefix is only known now. Under /usr the dynamic linker finds the library, and a bare name lets the tree be moved.
install(CODE [[
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix NORMALIZE)
  string(REGEX REPLACE "/$" "" prefix "${prefix}")
  set(library "${prefix}/lib/libweft.so")
  if(prefix STREQUAL "/usr")
    set(library libweft.so)
    set(prefix "")
  endif()
  file(WRITE "$ENV{DESTDIR}${prefix}/etc/OpenCL/vendors/weft.icd" "${library}\n")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${prefix}/etc/OpenCL/vendors/weft.icd")
]] COMPONENT icd)

if(SKBUILD)
  install(FILES tools/wheel/weft_opencl.pth DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
