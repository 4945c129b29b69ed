include(common/print_format.cmake)
add_subdirectory(remote/wire)

# Only the headers are needed to build; the libraries are opened at run time.
find_path(WEFT_HWLOC_INCLUDE hwloc.h REQUIRED)

add_library(weft-devices STATIC
  discovery.cpp
  common/code_store.cpp
  common/compiled_program.cpp
  common/gpu_stream.cpp
  common/host_transfers.cpp
  common/kernel_library.cpp
  common/local_size.cpp
  common/print_records.cpp
  common/shadow_memory.cpp
  common/specialize.cpp
  common/task.cpp
  cpu/checker.cpp
  cpu/device.cpp cpu/device_events.cpp cpu/family.cpp
  cpu/graph.cpp
  cpu/grouping.cpp
  cpu/job.cpp
  cpu/local_races.cpp
  cpu/machine.cpp
  cpu/objects.cpp
  cpu/pool.cpp
  cpu/program.cpp
  cpu/shared_object.cpp
  cpu/shares.cpp
  cpu/stage.cpp
  cpu/tiers.cpp
  cpu/topology.cpp
  cpu/unwritten_reads.cpp
  cpu/workspace.cpp
  cuda/code.cpp
  cuda/device.cpp
  cuda/executor.cpp
  cuda/gpu.cpp
  cuda/graph.cpp
  cuda/image.cpp
  cuda/library.cpp
  cuda/memory.cpp
  cuda/mirror.cpp
  cuda/printer.cpp
  cuda/program.cpp
  cuda/queue.cpp
  cuda/transfers.cpp
  proxy/describe.cpp
  proxy/device.cpp
  proxy/discovery.cpp
  proxy/image.cpp
  proxy/memory.cpp
  proxy/program.cpp
  proxy/queue.cpp
  proxy/steps.cpp
  proxy/vendor.cpp
  remote/browse.cpp
  remote/device.cpp
  remote/discovery.cpp
  remote/entries.cpp
  remote/memory.cpp
  remote/operations.cpp
  remote/peer.cpp
  remote/program.cpp
  remote/scheduler.cpp
  remote/session.cpp)
target_include_directories(weft-devices SYSTEM PRIVATE ${WEFT_HWLOC_INCLUDE})
target_link_libraries(weft-devices PUBLIC weft-binary weft-support PRIVATE weft-print-format weft-wire ${CMAKE_DL_LIBS})
target_precompile_headers(weft-devices REUSE_FROM weft-support)

# Debian has Level Zero only for x86-64.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_path(WEFT_LEVEL0_INCLUDE level_zero/ze_api.h REQUIRED)
  target_include_directories(weft-devices SYSTEM PRIVATE ${WEFT_LEVEL0_INCLUDE})
  target_sources(weft-devices PRIVATE
    level0/code.cpp
    level0/commands.cpp
    level0/device.cpp
    level0/events.cpp
    level0/gpu.cpp
    level0/image.cpp
    level0/library.cpp
    level0/memory.cpp
    level0/program.cpp
    level0/queue.cpp)
endif()

find_path(WEFT_VULKAN_INCLUDE vulkan/vulkan.h)
find_path(WEFT_VMA_INCLUDE vk_mem_alloc.h PATH_SUFFIXES vma DOC "The header of Vulkan Memory Allocator 3")
if(WEFT_VULKAN_INCLUDE AND WEFT_VMA_INCLUDE)
  target_include_directories(weft-devices SYSTEM PRIVATE ${WEFT_VULKAN_INCLUDE} ${WEFT_VMA_INCLUDE})
  set_property(SOURCE discovery.cpp PROPERTY COMPILE_DEFINITIONS WEFT_VULKAN)
  target_sources(weft-devices PRIVATE
    vulkan/adapter.cpp vulkan/code.cpp vulkan/device.cpp vulkan/gpu.cpp vulkan/library.cpp vulkan/memory.cpp
    vulkan/program.cpp vulkan/queue.cpp vulkan/recording.cpp vulkan/timeline.cpp)
elseif(NOT CMAKE_CROSSCOMPILING)
  message(WARNING "The headers of Vulkan or its allocator were not found, so there is no such driver. See doc/vulkan.md.")
endif()
