// Tensors in files, and in other libraries. A file is checked before anything is allocated, and saved by rename.
#pragma once

#include "weft/tensor.h"

#include <filesystem>
#include <map>

struct DLManagedTensor;

namespace weft::tensor {

Tensor load_npy(const std::filesystem::path &path, Device device = {});
void save_npy(const std::filesystem::path &path, const Tensor &tensor);

std::map<std::string, Tensor> load_safetensors(const std::filesystem::path &path, Device device = {});
void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors);

/// Shares the tensor's memory, once the current stream's work is done: as kDLCPU on a local CPU device, and elsewhere
/// as kDLOpenCL with a `cl_mem`. The receiver calls the deleter.
DLManagedTensor *to_dlpack(const Tensor &tensor);
/// Takes over the other library's tensor, unless it throws. Host memory is used on `device`, as by `from_blob`.
Tensor from_dlpack(DLManagedTensor *managed, Device device = {});

} // namespace weft::tensor
