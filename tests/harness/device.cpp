#include "harness/device.h"

#include "harness/spirv.h"

#include <stdexcept>

namespace weft::test {

Device::Device(const cl::Device &chosen) : device(chosen), context(device), queue(context, device) {}

cl::Program Device::build(const std::string &source, const std::string &options) const {
  cl::Program program = std::getenv("WEFT_TEST_SPIRV") ? cl::Program(context, compileToSpirv(source, options))
                                                       : cl::Program(context, source);
  try {
    const char *more = std::getenv("WEFT_TEST_OPTIONS");
    program.build((more ? options + " " + more : options).c_str());
  } catch (const cl::Error &) {
    throw std::runtime_error(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  }
  return program;
}

cl::Buffer Device::upload(const void *data, size_t size) const {
  return {context, CL_MEM_COPY_HOST_PTR, size, const_cast<void *>(data)};
}

void Device::launch(const cl::Kernel &kernel, const cl::NDRange &global, const cl::NDRange &local,
                    const std::vector<Transfer> &transfers) const {
  cl::Event done;
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local, nullptr, &done);
  done.wait();
  for (const Transfer &transfer : transfers)
    if (transfer.result) queue.enqueueReadBuffer(transfer.buffer, CL_TRUE, 0, transfer.size, transfer.result);
}

cl_int codeOf(const std::function<void()> &action) {
  try {
    action();
    return CL_SUCCESS;
  } catch (const cl::Error &error) {
    return error.err();
  }
}

} // namespace weft::test
