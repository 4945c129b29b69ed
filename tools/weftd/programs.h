#pragma once

#include "weftd/opencl.h"

namespace weftd {

struct Kernel {
  weft::KernelInfo info;
  cl::Kernel handle;
  std::shared_ptr<double> pace = std::make_shared<double>(); ///< See `Command`.
  std::vector<void *> sharedPointers;                        ///< Those that the driver has been told of.
};

struct Program {
  std::vector<Kernel> kernels;
  Loaded loaded;
};

/// Throws the log if the build fails.
Program build(const cl::Context &context, const weft::driver::Capabilities &device, const Load &request,
              const Bytes &payload);

} // namespace weftd
