// .npy and safetensors files.
#include "fuzzer.h"
#include "support/descriptor.h"
#include "weft/tensors.h"

#include <sys/mman.h>

using namespace weft::tensor;

void fuzz(std::string_view bytes) {
  weft::Descriptor file(memfd_create("input", 0));
  insist(file.write(bytes));
  std::string path = "/proc/self/fd/" + std::to_string(file.number());
  auto fits = [&](const Tensor &tensor) { insist(tensor.numel() * element_size(tensor.dtype()) <= bytes.size()); };
  try {
    if (bytes.starts_with('\x93')) return fits(load_npy(path));
    for (const auto &[name, tensor] : load_safetensors(path)) fits(tensor);
  } catch (const Error &error) {
    insist(std::string_view(error.what()).starts_with("cannot load"));
  }
}
