// Tensors in files, and in other libraries. A file is checked before anything is allocated. A save that fails leaves
// the old file whole; one that succeeds follows symbolic links, and keeps the old file's permissions.
#pragma once

#include "weft/tensor.h"

#include <filesystem>
#include <map>

struct DLManagedTensor;

namespace weft::tensor {

Tensor load_npy(const std::filesystem::path &path, Device device = {});
void save_npy(const std::filesystem::path &path, const Tensor &tensor);

/// The arrays of `numpy.savez` or `savez_compressed`, by their names.
std::map<std::string, Tensor> load_npz(const std::filesystem::path &path, Device device = {});

using Metadata = std::map<std::string, std::string>;

/// A tensor of 8-bit floating-point numbers loads as `BFloat16`, with exactly the same values.
std::map<std::string, Tensor> load_safetensors(const std::filesystem::path &path, Device device = {});
/// The same, but a local CPU uses the file's pages in place, and reads each when it is first needed. Writing to a
/// tensor leaves the file as it is. While the tensors live, the file may be replaced, but not changed in place or
/// shortened.
std::map<std::string, Tensor> map_safetensors(const std::filesystem::path &path, Device device = {});
/// Reads only the header.
Metadata load_safetensors_metadata(const std::filesystem::path &path);
void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors);
void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors,
                      const Metadata &metadata);

/// Shares the tensor's memory, once the current stream's work is done: as kDLCPU on a local CPU device or if it came
/// from `from_blob`, and otherwise as kDLOpenCL with a `cl_mem`. Until the receiver calls the deleter, operations on
/// the tensor are synchronous.
DLManagedTensor *to_dlpack(const Tensor &tensor);
/// Takes over the other library's tensor, unless it throws. Host memory is used on `device`, as by `from_blob`.
Tensor from_dlpack(DLManagedTensor *managed, Device device = {});

} // namespace weft::tensor
