#pragma once

#include <CL/opencl.hpp>

#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace weft::test {

using Ints = std::vector<int>;

inline Ints countFrom(int first, size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// One of Weft's devices with a context and a queue, for tests of what kernels compute.
struct Device {
  explicit Device(const cl::Device &chosen = cl::Device::getDefault());

  /// Throws the build log if the build fails. With WEFT_TEST_SPIRV set, the source goes by way of SPIR-V.
  /// WEFT_TEST_OPTIONS adds to the options.
  cl::Program build(const std::string &source, const std::string &options = "") const;

  /// Runs the kernel `test` and waits for it. A vector becomes a buffer, which is read back unless it is const; other
  /// arguments are passed as they are.
  template <class... Arguments>
  void run(const cl::Program &program, const cl::NDRange &global, const cl::NDRange &local,
           Arguments &&...arguments) const {
    cl::Kernel kernel(program, "test");
    std::vector<Transfer> transfers;
    cl_uint index = 0;
    (bind(kernel, index++, arguments, transfers), ...);
    launch(kernel, global, local, transfers);
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;

private:
  struct Transfer {
    cl::Buffer buffer;
    void *result;
    size_t size;
  };

  template <class T> void bind(cl::Kernel &kernel, cl_uint index, T &argument, std::vector<Transfer> &transfers) const {
    if constexpr (requires { argument.capacity(); }) {
      size_t size = argument.size() * sizeof(argument[0]);
      transfers.push_back({upload(argument.data(), size), nullptr, size});
      if constexpr (!std::is_const_v<T>) transfers.back().result = argument.data();
      kernel.setArg(index, transfers.back().buffer);
    } else {
      kernel.setArg(index, argument);
    }
  }

  cl::Buffer upload(const void *data, size_t size) const;
  void launch(const cl::Kernel &kernel, const cl::NDRange &global, const cl::NDRange &local,
              const std::vector<Transfer> &transfers) const;
};

/// The OpenCL code that `action` fails with, or CL_SUCCESS.
cl_int codeOf(const std::function<void()> &action);

#define EXPECT_CODE(code, ...) EXPECT_EQ(::weft::test::codeOf([&] { (void)(__VA_ARGS__); }), code)

} // namespace weft::test
