#pragma once

#include "devices/common/compiled_program.h"
#include "devices/level0/image.h"

#include <mutex>

namespace weft::level0 {

/// One version of a kernel, built for a GPU. Any thread may call any method.
class Code final : public driver::Code, public driver::Version {
public:
  /// Takes the machine code from the kernel cache if it can. What the GPU's compiler says goes into the log of `store`.
  Code(const Gpu &gpu, const KernelInfo &kernel, const KernelCode &spirv, uint64_t globals, driver::CodeStore &store);

  const KernelInfo &info() const { return info_; }
  uint64_t maxGroupSize() const { return maxGroupSize_; }

  const driver::Code &choose(const driver::Launch &) override { return *this; }

  /// Those that it reads as textures.
  std::vector<const Image *> sampledImages(const driver::Launch &launch) const;

  /// `textures` has one for each of those. `signal` may be null.
  void append(ze_command_list_handle_t list, const driver::Launch &launch, std::span<const ze_image_handle_t> textures,
              ze_event_handle_t signal) const;

  using OwnedModule = Owned<ze_module_handle_t, &Api::zeModuleDestroy>;

private:
  const KernelInfo &info_;
  const uint64_t globals_;
  const Extent maxGridSize_;
  const std::vector<Texture> textures_;
  OwnedModule module_;
  Owned<ze_kernel_handle_t, &Api::zeKernelDestroy> kernel_;
  uint64_t maxGroupSize_ = 0;
  mutable std::mutex mutex_; ///< The kernel holds its arguments until they are appended.
};

} // namespace weft::level0
