#include "bench/cuda.h"

#include "bench/measuring.h"
#include "binary/launch_abi.h"
#include "devices/common/local_size.h"
#include "devices/cuda/image.h"
#include "devices/cuda/memory.h"
#include "devices/cuda/transfers.h"

#include <dlfcn.h>

#include <bit>
#include <fstream>
#include <sstream>

namespace weft::bench {
namespace {

using cuda::api;

int firstGpu() {
  int device = 0;
  cuda::check(api().init(0), "start NVIDIA's driver");
  cuda::check(api().deviceGet(&device, 0), "find a GPU");
  return device;
}

/// A GPU with its context current, and what has been put in its memory.
class GpuSession {
public:
  cuda::Address upload(const Bytes &bytes) {
    cuda::Address address = blocks_.emplace_back(gpu.memory().allocate(bytes.size()))->address();
    cuda::copyNow(gpu, address, cuda::addressOf(bytes.data()), bytes.size());
    return address;
  }

  cuda::Address place(const Output &output) {
    output_ = &output;
    return outputAddress_ = upload(Bytes(output.bytes, std::byte{output.initial}));
  }

  /// `start` enqueues on `stream`.
  Measurement measure(const Effort &effort, const std::function<void()> &start) {
    auto run = [&] {
      start();
      cuda::check(api().streamSynchronize(stream.get()), "finish a kernel");
    };
    return checkAndTime(*output_, effort, run, [&](Bytes &contents) {
      cuda::copyNow(gpu, cuda::addressOf(contents.data()), outputAddress_, contents.size());
    });
  }

  cuda::Gpu gpu{firstGpu()};
  const cuda::Current current{gpu};
  const cuda::OwnedStream stream = cuda::createStreamOn(gpu);

private:
  std::vector<std::unique_ptr<driver::Memory>> blocks_;
  const Output *output_ = nullptr;
  cuda::Address outputAddress_ = 0;
};

/// Turns a case's arguments into what opencl.cu takes.
struct CudaArguments {
  uint64_t operator()(int value) const { return static_cast<uint32_t>(value); }
  uint64_t operator()(float value) const { return std::bit_cast<uint32_t>(value); }
  uint64_t operator()(const Input &input) const { return session.upload(input.bytes); }
  uint64_t operator()(const Output &output) const { return session.place(output); }
  uint64_t operator()(const LocalMemory &memory) { return std::exchange(localBytes, localBytes + memory.bytes); }

  uint64_t operator()(const Image &image) {
    const auto side = static_cast<uint64_t>(image.side);
    const driver::ImageLayout layout{CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_UNORM_INT8}, 4, {side, side, 1}, 4 * side,
                                     4 * side * side};
    images.push_back(std::make_unique<cuda::Image>(session.gpu, session.upload(image.texels), layout));
    return images.back()->texture(abi::ClampToEdge | abi::LinearFilter);
  }

  GpuSession &session;
  size_t localBytes = 0;
  std::vector<std::unique_ptr<cuda::Image>> images;
};

Extent extentOf(const std::vector<int> &sizes) {
  Extent extent{1, 1, 1};
  std::ranges::copy(sizes, extent.begin());
  return extent;
}

Measurement runPtx(const std::string &ptx, const std::string &kernel, const Case &task, const Effort &effort) {
  GpuSession session;
  cuda::OwnedModule module(session.gpu, "load nvcc's code", api().moduleLoadDataEx, ptx.c_str(), 0U, nullptr, nullptr);
  cuda::FunctionHandle function = nullptr;
  cuda::check(api().moduleGetFunction(&function, module.get(), kernel.c_str()), "find the kernel");
  CudaArguments arguments{session};
  std::vector<uint64_t> values(task.arguments.size());
  std::vector<void *> parameters(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = std::visit(arguments, task.arguments[index]);
    parameters[index] = &values[index];
  }
  const Extent global = extentOf(task.globalSize);
  const Extent block =
      task.localSize.empty() ? driver::uniformLocalSize(global, 256, 32, 64) : extentOf(task.localSize);
  return session.measure(effort, [&] {
    cuda::check(api().launchKernel(function, global[0] / block[0], global[1] / block[1], global[2] / block[2], block[0],
                                   block[1], block[2], arguments.localBytes, session.stream.get(), parameters.data(),
                                   nullptr),
                "launch a kernel");
  });
}

Measurement runCublas(const SquareProduct &product, const Effort &effort) {
  // As cublas_api.h and library_types.h have them.
  constexpr int asIs = 0, floats = 0, halves = 2, inFloat = 68, inTf32 = 77, anyAlgorithm = -1;
  using Create = int(void **);
  using SetStream = int(void *, cuda::StreamHandle);
  using Multiply = int(void *, int, int, int, int, int, const void *, cuda::Address, int, int, cuda::Address, int, int,
                       const void *, cuda::Address, int, int, int, int);
  void *library = nullptr;
  for (const char *name : {"libcublas.so.13", "libcublas.so.12"})
    if (!library) library = dlopen(name, RTLD_NOW);
  if (!library) return {Outcome::Unsupported, "needs cuBLAS on the library path"};
  auto succeed = [](int status) { require(status == 0, CL_OUT_OF_RESOURCES, "cuBLAS gave status {}", status); };

  GpuSession session;
  void *handle = nullptr;
  succeed(reinterpret_cast<Create *>(dlsym(library, "cublasCreate_v2"))(&handle));
  succeed(reinterpret_cast<SetStream *>(dlsym(library, "cublasSetStream_v2"))(handle, session.stream.get()));
  auto *multiply = reinterpret_cast<Multiply *>(dlsym(library, "cublasGemmEx"));
  const cuda::Address a = session.upload(product.a), b = session.upload(product.b), c = session.place(product.c);
  const int n = product.side, type = product.precision == Precision::Half ? halves : floats;
  const float one = 1, zero = 0;
  // Its matrices are column-major.
  return session.measure(effort, [&] {
    succeed(multiply(handle, asIs, asIs, n, n, n, &one, b, type, n, a, type, n, &zero, c, floats, n,
                     product.precision == Precision::Tf32 ? inTf32 : inFloat, anyAlgorithm));
  });
}

Measurement measureOnGpu(const Effort &effort, const std::function<Measurement()> &measure) {
  return measureInChild(effort, [&]() -> Measurement {
    try {
      return measure();
    } catch (const Error &error) {
      return {Outcome::Refused, error.what()};
    }
  });
}

} // namespace

Platform cudaPlatform(const std::string &folder) {
  return {.name = "CUDA",
          .version = "with nvcc and cuBLAS",
          .device = "the first GPU",
          .isCpu = false,
          .ptxFolder = folder};
}

Measurement measureNvcc(const Platform &platform, const std::string &kernel, const Case &task, const Effort &effort) {
  std::ifstream file(platform.ptxFolder + "/" + kernel + ".ptx");
  if (!file) return {Outcome::Unsupported, "there is no PTX for it"};
  const std::string ptx = (std::ostringstream() << file.rdbuf()).str();
  return measureOnGpu(effort, [&] { return runPtx(ptx, kernel, task, effort); });
}

Measurement measureCublas(const SquareProduct &product, const Effort &effort) {
  return measureOnGpu(effort, [&] { return runCublas(product, effort); });
}

} // namespace weft::bench
