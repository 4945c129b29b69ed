// The contract suite: what every device must do, whatever its driver. contract.cpp lists the devices.
#pragma once

#include "harness/device.h"

#include <gmock/gmock.h>

namespace weft::test {

/// Positions in the platform's list of devices.
struct Subject {
  const char *name;
  std::vector<size_t> devices;

  friend std::ostream &operator<<(std::ostream &stream, const Subject &subject) { return stream << subject.name; }
};

/// A context of the subject's devices, and an in-order queue on the first.
class Fixture : public testing::TestWithParam<Subject> {
protected:
  Fixture();

  bool offers(const char *extension) const;

  /// Throws the log if the build fails.
  cl::Program build(const std::string &source, const std::string &options = "") const;
  cl::Kernel kernel(const std::string &source, const std::string &options = "") const;
  cl::Buffer buffer(Ints contents, cl_mem_flags flags = 0) const;
  Ints read(const cl::Buffer &buffer) const;
  /// What one group of `items` of the kernel `test` writes to its only argument.
  Ints resultOf(const cl::Program &program, size_t items = 1) const;

  /// All that the context's callback has heard.
  std::string messages() const;

  std::vector<cl::Device> devices;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};

class Contract : public Fixture {};
class TwoDevices : public Fixture {};

inline cl::Buffer subBuffer(cl::Buffer parent, size_t origin, size_t size, cl_mem_flags flags = 0) {
  cl_buffer_region region{origin, size};
  return parent.createSubBuffer(flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

template <class... Arguments> void setArguments(cl::Kernel &kernel, const Arguments &...arguments) {
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
}

inline cl_int statusOf(const cl::Event &event) { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); }

} // namespace weft::test
