// .npy, .npz and safetensors files.
#include "fuzzer.h"
#include "support/descriptor.h"
#include "weft/tensors.h"

#include <sys/mman.h>

using namespace weft::tensor;

void fuzz(std::string_view bytes) {
  weft::Descriptor file(memfd_create("input", 0));
  insist(file.write(bytes));
  std::string path = "/proc/self/fd/" + std::to_string(file.number());
  auto fits = [&](const Tensor &tensor) {
    // Those of 8-bit reals load as bfloat16.
    insist(tensor.numel() * (tensor.dtype() == DType::BFloat16 ? 1 : element_size(tensor.dtype())) <= bytes.size());
  };
  try {
    if (bytes.starts_with('\x93')) return fits(load_npy(path));
    if (bytes.starts_with("PK")) return void(load_npz(path));
    for (const auto &[name, tensor] : load_safetensors(path)) fits(tensor);
    load_safetensors_metadata(path);
  } catch (const Error &error) {
    insist(std::string_view(error.what()).starts_with("cannot load"));
  }
}
