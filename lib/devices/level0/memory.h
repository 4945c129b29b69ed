#pragma once

#include "devices/driver.h"
#include "devices/level0/gpu.h"

namespace weft::level0 {

class Memory final : public driver::Memory {
public:
  enum class Place {
    Device,
    /// At an address of the host, which may use it while kernels run. All the GPUs of the driver reach it.
    Shared
  };

  Memory(const Gpu &gpu, Place place, size_t size);
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  ~Memory() override { api().zeMemFree(context_, pointer_); }

  uint64_t address() const override { return reinterpret_cast<uintptr_t>(pointer_); }
  void *pointer() const { return pointer_; }

private:
  ze_context_handle_t context_;
  void *pointer_ = nullptr;
};

} // namespace weft::level0
