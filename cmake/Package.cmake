# Finds what a package of the driver needs. pip builds without tools/common.sh, so one message names all that is missing.

# weft_need(<Debian package> <file> [<find_file option>...])
function(weft_need package file)
  find_file(found ${file} ${ARGN} NO_CACHE)
  if(NOT found)
    set(missing_files "${missing_files}  ${file}\n" PARENT_SCOPE)
    set(missing_packages "${missing_packages} ${package}" PARENT_SCOPE)
  endif()
endfunction()

set(in_llvm PATHS ${WEFT_LLVM_ROOT} NO_DEFAULT_PATH)
weft_need(clang-22 bin/clang++ ${in_llvm})
weft_need(lld-22 bin/ld.lld ${in_llvm})
weft_need(llvm-22-dev lib/libLLVMCore.a ${in_llvm})
weft_need(libclang-22-dev lib/libclangSema.a ${in_llvm})
weft_need(liblld-22-dev lib/liblldELF.a ${in_llvm})
weft_need(libpolly-22-dev lib/libPolly.a ${in_llvm})
weft_need(libasio-dev asio.hpp)
weft_need(libavahi-client-dev avahi-client/client.h)
weft_need(libcereal-dev cereal/cereal.hpp)
weft_need(libcli11-dev CLI/CLI.hpp)
weft_need(libfabric-dev rdma/fabric.h)
weft_need(libfmt-dev fmt/format.h)
weft_need(libhwloc-dev hwloc.h)
weft_need(libssl-dev openssl/ssl.h)
weft_need(libvulkan-dev vulkan/vulkan.h)
weft_need(libxxhash-dev xxhash.h)
weft_need(libzstd-dev zstd.h)
weft_need(nlohmann-json3-dev nlohmann/json.hpp)
weft_need(opencl-c-headers CL/cl_icd.h)
weft_need(spirv-headers spirv/unified1/spirv.hpp)
weft_need(spirv-tools spirv-tools/libspirv.hpp)
weft_need(zlib1g-dev zlib.h)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  weft_need(libze-dev level_zero/ze_api.h)
endif()
if(NOT WEFT_DRIVER_ONLY)
  weft_need(libdlpack-dev dlpack/dlpack.h)
  weft_need(libicu-dev unicode/ustring.h)
  weft_need(libzip-dev zip.h)
  weft_need(ocl-icd-opencl-dev libOpenCL.so PATH_SUFFIXES ../lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu ../lib64 ../lib)
endif()
if(missing_packages)
  message(FATAL_ERROR "Weft needs these files to build (LLVM's are sought under WEFT_LLVM_ROOT, ${WEFT_LLVM_ROOT}):\n"
    "${missing_files}On Debian 12, run:\n  sudo apt install${missing_packages}")
endif()

# Debian's file has LLVM's exceptions, and refers to the Apache licence for the rest.
set(WEFT_LLVM_LICENSES /usr/share/doc/llvm-22-dev/copyright /usr/share/common-licenses/Apache-2.0
  CACHE STRING "The files with LLVM's licence")
foreach(license IN LISTS WEFT_LLVM_LICENSES)
  if(NOT EXISTS ${license})
    message(FATAL_ERROR "${license} is missing. Set WEFT_LLVM_LICENSES to the files with LLVM's licence.")
  endif()
endforeach()

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/translator.sh
  OUTPUT_VARIABLE translator_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(WEFT_SPIRV_LIBRARY ${translator_folder}/lib/libLLVMSPIRVLib.so.22.1)
set(WEFT_SPIRV_LICENSE ${translator_folder}/LICENSE.TXT)

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/allocator.sh
  OUTPUT_VARIABLE allocator_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(WEFT_VMA_INCLUDE ${allocator_folder}/include/vma)

# auditwheel would bundle a shared zstd and edit weftc to find it, and patchelf breaks weftc, which has a fixed address.
add_library(zstd INTERFACE IMPORTED)
target_link_libraries(zstd INTERFACE -l:libzstd.a)

# A package is built once, and one translation unit for each target is the fastest way to do that.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
