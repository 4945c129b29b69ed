# OpenCL C's built-in functions, as one archive of bitcode modules. The compiler finds a module through the archive's
# symbol table and pays for each function in it, so a module should hold a few hundred at most.
set(WEFT_BUILTINS_FLAGS
  --target=spir64-unknown-unknown -cl-std=CL3.0 -Wall -Wextra -Wno-c23-extensions -Werror -I${CMAKE_CURRENT_SOURCE_DIR}
  -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -Xclang -fno-convergent-functions -fno-ident
  -fno-strict-aliasing -O2 -Xclang -disable-llvm-passes)
# Other inlining and optimisation wait until the caller and the target are known.
set(WEFT_BUILTINS_PASSES
  "always-inline,function(lower-expect,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg)")

# weft_add_bitcode(<name> <file>)
# Puts a bitcode file, which may be the output of a custom command of the calling folder, in the archive.
function(weft_add_bitcode name file)
  add_custom_target(weft-builtins-${name} DEPENDS ${file})
  add_dependencies(weft-builtins weft-builtins-${name})
  set_property(GLOBAL APPEND PROPERTY WEFT_BUILTINS_MODULES ${file})
endfunction()

# weft_add_builtins(<name> <source> [<compiler flag>...])
# Compiles an OpenCL C file into the module <name>. opt's messages go to <name>.log, because it always warns that SPIR
# has no back end.
function(weft_add_builtins name source)
  cmake_path(ABSOLUTE_PATH source)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${stem}.bc
    COMMAND ${WEFT_LLVM_ROOT}/bin/clang ${WEFT_BUILTINS_FLAGS} ${ARGN} -MD -MF ${stem}.d -MQ ${stem}.bc
            -emit-llvm -c ${source} -o ${stem}.raw
    COMMAND ${WEFT_LLVM_ROOT}/bin/opt -passes=${WEFT_BUILTINS_PASSES} ${stem}.raw -o ${stem}.bc 2> ${stem}.log
    DEPENDS ${source} DEPFILE ${stem}.d BYPRODUCTS ${stem}.raw ${stem}.log
    COMMENT "Building built-ins ${name}" VERBATIM)
  weft_add_bitcode(${name} ${stem}.bc)
endfunction()

# weft_add_builtins_by_type(<family> <type>...)
# Compiles <family>.cl into a module for each scalar type, which it sees as TYPE.
function(weft_add_builtins_by_type family)
  foreach(type IN LISTS ARGN)
    weft_add_builtins(${family}_${type} ${family}.cl -DTYPE=${type})
  endforeach()
endfunction()

set(archive ${CMAKE_CURRENT_BINARY_DIR}/builtins.a)
add_custom_target(weft-builtins ALL DEPENDS ${archive})

set(integers char uchar short ushort int uint long ulong)
set(reals half float double)
weft_add_builtins(work_item work_item.cl)
weft_add_builtins(synchronization synchronization.cl)
weft_add_builtins(atomic_flag atomic_flag.cl)
weft_add_builtins(load_half load_half.cl)
weft_add_builtins_by_type(store_half float double)
weft_add_builtins_by_type(load_store ${integers} ${reals})
weft_add_builtins_by_type(async_copy ${integers} ${reals})
weft_add_builtins_by_type(atomic int uint long ulong float double)
weft_add_builtins_by_type(atomic_legacy int uint long ulong float)
weft_add_builtins_by_type(integer ${integers})
weft_add_builtins_by_type(bit_field ${integers})
weft_add_builtins(integer_dot integer_dot.cl)
weft_add_builtins(bfloat_dot bfloat_dot.cl)
weft_add_builtins_by_type(common ${reals})
weft_add_builtins_by_type(geometric ${reals})
weft_add_builtins_by_type(relational ${integers} ${reals})
weft_add_builtins_by_type(shuffle ${integers} ${reals})
foreach(from IN LISTS integers reals)
  foreach(to IN LISTS integers)
    weft_add_builtins(convert_${from}_to_${to} convert_to_integer.cl -DFROM=${from} -DTO=${to})
  endforeach()
  foreach(to IN LISTS reals)
    weft_add_builtins(convert_${from}_to_${to} convert_to_real.cl -DFROM=${from} -DTO=${to})
  endforeach()
endforeach()
add_subdirectory(cpu)
add_subdirectory(group)
add_subdirectory(image)
add_subdirectory(math)

get_property(modules GLOBAL PROPERTY WEFT_BUILTINS_MODULES)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${WEFT_LLVM_ROOT}/bin/llvm-ar qcsD ${archive} ${modules}
  DEPENDS ${modules} COMMENT "Archiving built-ins" VERBATIM)
