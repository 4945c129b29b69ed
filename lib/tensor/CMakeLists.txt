find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_path(WEFT_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
# Debian's CMake package for libzip refers to programs that its library package lacks.
find_library(WEFT_LIBZIP zip REQUIRED)

add_library(weft-tensor SHARED
  autograd.cpp dlpack.cpp dtype.cpp optimizers.cpp print.cpp tensor.cpp
  engine/devices.cpp engine/errors.cpp engine/faults.cpp engine/fusion.cpp engine/graph.cpp engine/kernel_types.cpp
  engine/layout.cpp engine/lock.cpp engine/user_memory.cpp
  engine/outline.cpp engine/reduction.cpp engine/runtime.cpp engine/storage.cpp
  engine/producer.cpp engine/updates.cpp engine/waiting.cpp
  files/file.cpp files/float8.cpp files/foreign.cpp files/npy.cpp files/npz.cpp files/output_file.cpp
  files/mapping.cpp files/safetensors.cpp
  operations/apply.cpp operations/convolution.cpp operations/copies.cpp operations/creation.cpp
  operations/elementwise.cpp operations/in_place.cpp operations/indexing.cpp operations/primitives.cpp
  operations/products.cpp operations/random.cpp operations/reductions.cpp operations/softmax.cpp operations/solvers.cpp
  operations/layers.cpp operations/methods.cpp operations/selection.cpp
  operations/attention.cpp operations/dense_window.cpp operations/linear.cpp operations/ordering.cpp
  operations/pooling.cpp operations/resampling.cpp operations/window_correlation.cpp operations/window_product.cpp
  operations/checks.cpp operations/take.cpp operations/views.cpp operations/panel_weights.cpp
  operations/row_norm.cpp operations/written_kernels.cpp
  library/binding.cpp library/ivalue.cpp library/library.cpp library/parse_schema.cpp library/print_schema.cpp
  library/user_kernels.cpp
  sparse/arithmetic.cpp sparse/convolution.cpp sparse/pairs.cpp sparse/pattern.cpp sparse/rows.cpp
  sparse/sparse_tensor.cpp
  strings/string_tensor.cpp)
add_library(Weft::tensor ALIAS weft-tensor)
target_include_directories(weft-tensor PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(weft-tensor SYSTEM PRIVATE ${WEFT_DLPACK_INCLUDE})
target_compile_features(weft-tensor PUBLIC cxx_std_20)
# It keeps to what every platform has.
target_compile_definitions(weft-tensor PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(weft-tensor PRIVATE OpenCL::OpenCL fmt::fmt nlohmann_json::nlohmann_json ICU::uc ${WEFT_LIBZIP})
target_precompile_headers(weft-tensor PRIVATE <algorithm> <complex> <filesystem> <functional> <list> <map> <mutex> <fmt/ranges.h>)
set_target_properties(weft-tensor PROPERTIES CXX_VISIBILITY_PRESET default EXPORT_NAME tensor SOVERSION 0)

# With Weft_DIR set to the build folder, find_package(Weft) gives Weft::tensor.
export(TARGETS weft-tensor NAMESPACE Weft:: FILE ${PROJECT_BINARY_DIR}/WeftConfig.cmake)
