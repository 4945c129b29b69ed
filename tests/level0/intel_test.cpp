// The machine code that Intel's own driver makes of Weft's SPIR-V. tests/level0/CMakeLists.txt sets that driver up to
// compile and submit without a GPU. It executes nothing.
#include "gpu_kernels/comparison.h"
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <malloc.h>

#include <fstream>
#include <regex>

namespace weft::test {
namespace {

namespace fs = std::filesystem;

struct Listing {
  std::string text;

  size_t instructions() const {
    constexpr std::string_view label = "//.instCount ";
    return std::stoul(text.substr(text.find(label) + label.size(), 10));
  }
  ptrdiff_t count(const std::string &pattern) const {
    std::regex expression(pattern);
    return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {});
  }
};

class Intel : public testing::Test {
protected:
  /// Intel's compiler reads its settings once.
  static const ScratchFolder &dumps() {
    static const ScratchFolder folder;
    setenv("IGC_ShaderDumpEnable", "1", 1);
    setenv("IGC_DumpToCustomDir", (folder.path() / "").c_str(), 1);
    return folder;
  }

  /// The compiler tries several widths, and keeps the widest that it finishes.
  static Listing takeListing(const std::string &kernel) {
    Listing widest;
    for (const char *width : {"_simd8_", "_simd16_", "_simd32_"})
      for (const fs::path &file : fs::directory_iterator(dumps().path())) {
        if (file.extension() != ".asm" || file.filename().string().find(width) == std::string::npos) continue;
        std::string text = dumps().read(file);
        if (text.starts_with("//.kernel " + kernel + "\n")) widest.text = text;
      }
    for (const fs::path &file : fs::directory_iterator(dumps().path())) fs::remove(file);
    EXPECT_FALSE(widest.text.empty()) << kernel;
    return widest;
  }

  /// Launches the program's one kernel. Its values are zeros, and its buffers null.
  Listing byWeft(const std::string &source, const std::string &options) const {
    std::vector<cl::Kernel> kernels;
    gpu.build(source, options).createKernels(&kernels);
    cl::Kernel &kernel = kernels.at(0);
    for (cl_uint index = 0; index < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) setAnyArgument(kernel, index);
    auto [x, y, z] = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(gpu.device);
    cl::NDRange size = x ? cl::NDRange(x, y, z) : cl::NDRange(32);
    gpu.queue.enqueueNDRangeKernel(kernel, cl::NullRange, size, size);
    gpu.queue.finish();
    return takeListing(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>());
  }

  static Listing byIntel(const fs::path &file, const std::string &options) {
    ScratchFolder folder;
    fs::copy(file, folder.path() / "k.cl");
    EXPECT_TRUE(folder.run(
        fmt::format(R"(ocloc compile -q -file k.cl -device "$OCLOC_DEVICE" -options "-cl-std=CL3.0 {}")", options)))
        << folder.output();
    return takeListing(file.stem());
  }

  const ScratchFolder &folder = dumps();
  Device gpu;

private:
  void setAnyArgument(cl::Kernel &kernel, cl_uint index) const {
    if (kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index) == CL_KERNEL_ARG_ADDRESS_LOCAL)
      return void(kernel.setArg(index, cl::Local(1024)));
    if (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index).starts_with("image"))
      return void(kernel.setArg(index, image_));
    const std::array<char, 128> zeros{};
    for (size_t size = 1; size <= zeros.size(); size *= 2)
      if (clSetKernelArg(kernel(), index, size, zeros.data()) == CL_SUCCESS) return;
  }

  cl::Image2D image_{gpu.context, 0, {CL_RGBA, CL_UNORM_INT8}, 8, 8};
};

/// Patterns for the comments on messages to the memory units, in both generations.
const std::string atomics = "send.*[Aa]tomic|atomic_[a-z]+\\.ugm", fences = "send.*[Ff]ence|lsc_fence|fence\\.";

TEST_F(Intel, AtomicLoadsAndStoresSurvive) {
  Listing waiting = byWeft("kernel void test(global atomic_int *flag, global int *x) {"
                           "  while (atomic_load_explicit(flag, memory_order_relaxed) == 0) {} *x = 1; }",
                           "-cl-std=CL3.0");
  EXPECT_GE(waiting.count(atomics), 1) << waiting.text;
  Listing telling = byWeft("kernel void test(global atomic_int *flag) {"
                           "  for (int i = 1; i <= 2; i++) atomic_store_explicit(flag, i, memory_order_relaxed); }",
                           "-cl-std=CL3.0");
  EXPECT_GE(telling.count(atomics), 2) << telling.text;
}

TEST_F(Intel, FencesSurvive) {
  auto fencesIn = [&](const std::string &statement) {
    return byWeft("kernel void test(global int *x, global atomic_int *flag) { x[0] = 1; " + statement + "; x[9] = 2; }",
                  "-cl-std=CL3.0")
        .count(fences);
  };
  ptrdiff_t none = fencesIn("");
  for (const char *statement :
       {"mem_fence(CLK_GLOBAL_MEM_FENCE)", "barrier(CLK_GLOBAL_MEM_FENCE)", "barrier(CLK_IMAGE_MEM_FENCE)",
        "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device)",
        "atomic_store(flag, 1)", "atomic_fetch_add_explicit(flag, 1, memory_order_release)",
        "sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)"})
    EXPECT_GT(fencesIn(statement), none) << statement;
}

TEST_F(Intel, ASwitchMayHaveSeveralCasesThatSkipToItsEnd) {
  Listing listing = byWeft("kernel void test(global int *x) { int v = x[0];"
                           "  switch (x[1]) { case 1: case 7: break; case 3: v = x[v]; break; default: v = x[x[2]]; }"
                           "  x[0] = v; }",
                           "");
  EXPECT_GT(listing.instructions(), 0);
}

TEST_F(Intel, FillsGiveBackTheirPatterns) {
  cl::Buffer buffer(gpu.context, 0, 4096);
  auto bytesAfterFills = [&](int count) {
    for (int round = 0; round < count; ++round) gpu.queue.enqueueFillBuffer(buffer, 0x01020304, 0, 4096);
    gpu.queue.finish();
    return mallinfo2().uordblks;
  };
  size_t before = bytesAfterFills(512);
  EXPECT_LT(bytesAfterFills(2048), before + (4 << 20));
}

class Options : public Intel, public testing::WithParamInterface<std::string> {};

TEST_P(Options, CodeIsAboutAsShortAsIntelsOpenClMakesIt) {
  bool hasDoubles = gpu.device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0;
  InstructionRatios ratios("ocloc");
  for (const fs::path &file : gpuKernels()) {
    std::string source = folder.read(file);
    if (!hasDoubles && source.find("double") != std::string::npos) continue;
    size_t ours = byWeft(source, "-cl-std=CL3.0 " + GetParam()).instructions();
    ratios.add(file, ours, byIntel(file, GetParam()).instructions());
  }
  ratios.expectToBeNearOne();
}

INSTANTIATE_TEST_SUITE_P(Math, Options, testing::Values("", "-cl-fast-relaxed-math"));

} // namespace
} // namespace weft::test
