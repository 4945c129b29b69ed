# What `cmake --install` and `cpack` take. The folders are fixed, since the library finds weftc in ../bin.
#
# The components: `driver` is all that an OpenCL program needs; `tools` is the rest of a package.
include(CMakePackageConfigHelpers)

install(TARGETS weft weftc COMPONENT driver LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
if(WEFT_SPIRV_LIBRARY)
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft DESTINATION lib COMPONENT driver)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tools)
install(TARGETS weftd weft-tensor EXPORT Weft LIBRARY DESTINATION lib RUNTIME DESTINATION bin INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include FILES_MATCHING PATTERN *.h)
install(FILES tools/weftd/weftd.service DESTINATION lib/systemd/user)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/weft)
install(DIRECTORY doc DESTINATION share/doc/weft)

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
]])

install(EXPORT Weft NAMESPACE Weft:: FILE WeftConfig.cmake DESTINATION lib/cmake/Weft)
write_basic_package_version_file(WeftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/WeftConfigVersion.cmake DESTINATION lib/cmake/Weft)
configure_file(cmake/weft-tensor.pc.in weft-tensor.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft-tensor.pc DESTINATION lib/pkgconfig)

# The manual pages come from the programs' own help, and from the table of settings.
add_custom_command(OUTPUT weft.7 COMMAND weft-settings --man > weft.7 DEPENDS weft-settings)
add_custom_target(weft-manual ALL DEPENDS weft.7)
install(FILES ${PROJECT_BINARY_DIR}/weft.7 DESTINATION share/man/man7)
find_program(WEFT_HELP2MAN help2man)
function(weft_manual_page program summary)
  add_custom_command(OUTPUT ${program}.1 DEPENDS ${program} VERBATIM COMMAND ${WEFT_HELP2MAN} --no-info --name=${summary}
    --source=Weft --version-string=${PROJECT_VERSION} --output=${program}.1 $<TARGET_FILE:${program}>)
  target_sources(weft-manual PRIVATE ${program}.1)
  install(FILES ${PROJECT_BINARY_DIR}/${program}.1 DESTINATION share/man/man1)
endfunction()
if(WEFT_HELP2MAN)
  weft_manual_page(weftc "compile OpenCL C")
  weft_manual_page(weftd "serve OpenCL devices to other machines")
else()
  message(WARNING "help2man was not found, so weftc and weftd will have no manual pages.")
endif()

set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_CONTACT "The Weft developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OpenCL driver that runs kernels written for GPUs fast on CPUs")
set(CPACK_PACKAGE_DESCRIPTION "It comes with the compiler weftc, the server weftd and a tensor library for C++.")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL driver tools)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are opened at run time, if they are there.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libhwloc15)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libze1, libcuda1")
include(CPack)
