find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)

add_library(weft-compiler STATIC
  compiler.cpp single_pass.cpp
  frontend/blocks.cpp frontend/compile_source.cpp frontend/executable.cpp frontend/extra_builtins.cpp frontend/kept_source.cpp
  frontend/kernel_info.cpp frontend/options.cpp frontend/ptx_constraints.cpp frontend/source_files.cpp
  common/angles.cpp common/bitcode.cpp common/buffer_facts.cpp common/builtin_library.cpp common/conversions.cpp common/debug_info.cpp
  common/embedded_files.cpp common/emit_code.cpp common/gpu_ids.cpp common/inline_calls.cpp common/integer_division.cpp common/ir.cpp
  common/kernel_layout.cpp common/math_options.cpp common/memory_file.cpp common/memory_intrinsics.cpp
  common/assembler_options.cpp common/inline_ptx.cpp common/memory_scopes.cpp common/opaque_types.cpp common/textures.cpp
  common/optimizer.cpp common/print_arguments.cpp common/program_variables.cpp common/votes_in_loops.cpp
  simd/assume_clamps.cpp simd/assume_guards.cpp
  simd/block_order.cpp simd/common_rounds.cpp simd/divergence.cpp simd/joined_indices.cpp
  simd/lane_patterns.cpp simd/linearize.cpp simd/markers.cpp simd/memory_access.cpp simd/merge_accesses.cpp
  simd/narrow_addresses.cpp simd/normalize.cpp simd/parts.cpp simd/record_shuffles.cpp simd/run_gather.cpp
  simd/shared_quotients.cpp simd/shuffle_lanes.cpp common/split_aggregates.cpp simd/split_vectors.cpp
  simd/strided_addresses.cpp simd/strides.cpp simd/uniform_bounds.cpp
  simd/vector_cover.cpp simd/vector_division.cpp simd/wide_values.cpp
  simd/widen.cpp simd/widen_calls.cpp simd/widen_memory.cpp simd/widen_serial.cpp simd/word_gather.cpp
  cpu/emit.cpp cpu/pipeline.cpp cpu/target/arm.cpp cpu/target/cpu.cpp cpu/target/x86.cpp
  cpu/lower/address_spaces.cpp cpu/lower/fixed_arguments.cpp cpu/lower/item_function.cpp cpu/lower/packed_dot.cpp cpu/lower/driver_calls.cpp
  cpu/lower/sub_groups.cpp cpu/lower/work_item_ids.cpp
  cpu/plan/calls.cpp cpu/plan/cost_model.cpp cpu/plan/inner_loops.cpp cpu/plan/instruction_costs.cpp
  cpu/plan/lanes.cpp cpu/plan/loop_slices.cpp cpu/plan/paired_rows.cpp cpu/plan/schedule.cpp cpu/plan/spills.cpp
  cpu/plan/strategy.cpp
  cpu/regions/barrier_regions.cpp cpu/regions/crossing_values.cpp cpu/regions/distribute_loops.cpp
  cpu/regions/group_loops.cpp cpu/regions/outline_round.cpp cpu/regions/private_arrays.cpp cpu/regions/recurrences.cpp
  cpu/regions/rematerialize.cpp cpu/regions/shared_slots.cpp cpu/regions/suspension.cpp cpu/regions/vectorize_loops.cpp
  cpu/regions/vectorize_region.cpp cpu/regions/waiting_loops.cpp
  cpu/tune/masked_accesses.cpp cpu/tune/prefetch.cpp cpu/tune/prefetch_blocks.cpp cpu/tune/private_atomics.cpp cpu/tune/promote_lanes.cpp
  cpu/tune/exit_values.cpp cpu/tune/extremes.cpp cpu/tune/split_blocks.cpp cpu/tune/streaming_stores.cpp
  cpu/debug/checks.cpp cpu/debug/debug_variables.cpp cpu/debug/provenance.cpp cpu/debug/report.cpp
  cuda/address_spaces.cpp cuda/builtins.cpp cuda/denormals.cpp cuda/entry.cpp cuda/memory_model.cpp cuda/pipeline.cpp cuda/print_calls.cpp
  cuda/shared_memory.cpp cuda/target.cpp cuda/tensor_cores.cpp cuda/unrolling.cpp cuda/warps.cpp
  spirv/builtin_calls.cpp spirv/export.cpp spirv/hints.cpp spirv/import.cpp spirv/module.cpp spirv/translated_calls.cpp
  spirv/synchronization.cpp spirv/translator.cpp spirv/words.cpp spirv/workarounds.cpp
  spirv/repair/aliases.cpp spirv/repair/interfaces.cpp spirv/repair/layout.cpp spirv/repair/operations.cpp
  spirv/repair/repair.cpp
  level0/pipeline.cpp level0/sub_groups.cpp level0/work_item_ids.cpp
  vulkan/accesses.cpp vulkan/addresses.cpp vulkan/atomics.cpp vulkan/control_flow.cpp vulkan/denormals.cpp vulkan/entry.cpp
  vulkan/floats.cpp vulkan/groups.cpp vulkan/integer_widths.cpp vulkan/intrinsics.cpp vulkan/pipeline.cpp vulkan/refusal.cpp vulkan/primitives.cpp
  vulkan/shader_module.cpp vulkan/writer.cpp)
target_include_directories(weft-compiler SYSTEM PRIVATE ${CMAKE_SYSROOT}${WEFT_LLVM_ROOT}/include)
# The time goes into LLVM, not into this code, and -O1 builds it much sooner.
target_compile_options(weft-compiler PRIVATE -O1)
target_precompile_headers(weft-compiler PRIVATE <llvm/Analysis/LoopInfo.h> <llvm/Analysis/TargetTransformInfo.h>
  <llvm/Analysis/ValueTracking.h> <llvm/Analysis/VectorUtils.h> <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h> <llvm/IR/PatternMatch.h> <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h> <fmt/format.h>)

# Static archives: the shared libraries take ten times as long to load. lld finds what it needs in any order.
set(llvm ${CMAKE_SYSROOT}${WEFT_LLVM_ROOT}/lib)
file(GLOB toolchain_archives ${llvm}/libclang[A-Z]*.a ${llvm}/libLLVM*.a ${llvm}/liblld[A-Z]*.a ${llvm}/libPolly*.a)
target_link_libraries(weft-compiler PUBLIC weft-binary
  PRIVATE ${toolchain_archives} SPIRV-Headers::SPIRV-Headers SPIRV-Tools-opt SPIRV-Tools-static z zstd)

set(builtin_archive ${PROJECT_BINARY_DIR}/lib/kernel/builtins.a)
add_dependencies(weft-compiler weft-builtins)
set_source_files_properties(common/embedded_files.cpp PROPERTIES OBJECT_DEPENDS ${builtin_archive} COMPILE_DEFINITIONS
  "WEFT_BUILTIN_ARCHIVE=\"${builtin_archive}\";WEFT_LANGUAGE_HEADER=\"${WEFT_LLVM_ROOT}/lib/clang/22/include/opencl-c-base.h\"")
