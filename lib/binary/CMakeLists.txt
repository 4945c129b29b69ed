find_package(cereal REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(Threads REQUIRED)

add_library(weft-binary STATIC
  channel.cpp
  compiler_client.cpp
  compiler_limits.cpp
  compiler_pool.cpp
  compiler_process.cpp
  compiler_program.cpp
  compiler_protocol.cpp
  compiler_supervisor.cpp
  cpu_target.cpp
  cuda_target.cpp
  digest.cpp
  kernel_cache.cpp
  language.cpp
  program_binary.cpp
  spirv_environment.cpp)
target_link_libraries(weft-binary PUBLIC weft-support
  PRIVATE cereal::cereal SPIRV-Headers::SPIRV-Headers Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(weft-binary REUSE_FROM weft-support)
