add_library(weft-core STATIC
  core/addressed_buffers.cpp
  core/built_in/code.cpp
  core/built_in/overlap.cpp
  core/built_in/product.cpp
  core/built_in/source.cpp
  core/built_in/tiling.cpp core/built_in/gpu_tiling.cpp
  core/callback_thread.cpp
  core/command_buffer.cpp
  core/content_size.cpp
  core/context.cpp
  core/device.cpp
  core/event.cpp
  core/image.cpp
  core/kernel.cpp
  core/memory_object.cpp
  core/object.cpp
  core/pixel.cpp
  core/program.cpp
  core/queue.cpp
  core/queue_faults.cpp
  core/replay_plan.cpp
  core/semaphore.cpp
  core/shared_memory.cpp
  core/storage.cpp
  core/tensor.cpp
  core/trace_command.cpp)
target_link_libraries(weft-core PUBLIC weft-devices weft-headers)
target_precompile_headers(weft-core REUSE_FROM weft-support)

# The built-in kernels' sources, as string literals.
foreach(name panels.cl panels_of_elements.cl panels_of_words.cl
        product.cl product_cpu.cl product_gpu.cl product_row.cl product_tensor_cores.cl product_warpgroups.cl
        slices.cl slices_by_async_copies.cl slices_through_registers.cl vectors.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core/built_in/${name})
  file(READ core/built_in/${name} text)
  file(CONFIGURE OUTPUT built_in/${name}.inc CONTENT "R\"source(@text@)source\"" @ONLY)
endforeach()
target_include_directories(weft-core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in)

add_library(weft SHARED
  api/arguments.cpp
  api/buffer.cpp
  api/built_in_kernels.cpp
  api/checks.cpp
  api/command_buffer.cpp
  api/context.cpp
  api/device.cpp
  api/dispatch.cpp
  api/event.cpp
  api/external_memory.cpp
  api/image.cpp
  api/image_transfer.cpp
  api/kernel.cpp
  api/launch.cpp
  api/memory_checks.cpp
  api/mutable_dispatch.cpp
  api/partition.cpp
  api/pipe.cpp
  api/platform.cpp
  api/program.cpp
  api/queue.cpp
  api/range.cpp
  api/sampler.cpp
  api/semaphore.cpp
  api/shared_memory.cpp
  api/tensor_checks.cpp
  api/transfer.cpp
  api/unified_memory.cpp)
target_link_libraries(weft PRIVATE weft-core)
target_precompile_headers(weft REUSE_FROM weft-support)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  target_compile_definitions(weft PRIVATE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
# -Bsymbolic keeps the dispatch table from binding to the ICD loader's functions of the same names. nodelete keeps the
# code of the library's threads in place after dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(weft PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(weft PROPERTIES LINK_DEPENDS ${exports})

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/icd/weft.icd CONTENT "$<TARGET_FILE:weft>\n")
