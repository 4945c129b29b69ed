#pragma once

#include "binary/kernel_code.h"
#include "devices/cpu/shared_object.h"
#include "devices/driver.h"

#include <atomic>

namespace weft::cpu {

/// One version of a kernel, loaded into the process.
struct Code final : driver::Code {
  Code(const KernelInfo &kernel, KernelCode generated, std::span<std::byte> globals, const Code *fallback = nullptr)
      : kernel(kernel), generated(std::move(generated)),
        object(kernel.name, this->generated.image, this->generated.isDebuggable),
        entry(reinterpret_cast<abi::Entry>(object.symbol(abi::entryPrefix + kernel.name))), globals(globals),
        fallback(fallback) {}

  const KernelInfo &kernel;
  const KernelCode generated;
  const SharedObject object;
  const abi::Entry entry;
  const std::span<std::byte> globals;
  /// Does the same, for a thread that cannot get the scratch memory for this code. It may be null.
  const Code *const fallback;
  /// As the last launch measured it; zero before the first.
  mutable std::atomic<float> nanosecondsPerItem = 0;
};

} // namespace weft::cpu
