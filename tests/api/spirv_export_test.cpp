// Kernels that LLVM's SPIR-V back end gets wrong without help.
#include "api/contract.h"
#include "harness/spirv.h"

namespace weft::test {
namespace {

class SpirvExport : public Fixture {
protected:
  void SetUp() override {
    if (!offers("cl_khr_il_program")) GTEST_SKIP();
  }

  /// In `statements`, `bits` is 0x1234567890abcdef, but not a constant.
  Ints resultOfExported(const std::string &statements, const std::string &declarations = "") const {
    std::string source = declarations +
                         "kernel void test(global int *out) { ulong bits = 0x1234567890abcdef * get_global_size(0); " +
                         statements + " }";
    return resultOf(cl::Program(context, compileToSpirv(source), true));
  }
};

INSTANTIATE_TEST_SUITE_P(, SpirvExport, testing::Values(Subject{"cpu", {0}}), testing::PrintToStringParamName());

TEST_P(SpirvExport, KeepsPipesAndClocks) {
  cl::Program program(context, compileToSpirv(R"(
    kernel void test(global int *out, write_only pipe int to, read_only pipe int from) {
      int value = 5 + (clock_read_device() == 0);
      write_pipe(to, &value);
      reserve_id_t place = work_group_reserve_read_pipe(from, 1);
      if (is_valid_reserve_id(place)) read_pipe(from, place, 0, out);
      work_group_commit_read_pipe(from, place);
    })",
                                              "-cl-std=CL3.0"));
  program.build();
  const cl::Pipe pipe(context, sizeof(int), 4);
  const cl::Buffer out = buffer({0});
  cl::KernelFunctor<cl::Buffer, cl::Pipe, cl::Pipe>(program, "test")({queue, 1}, out, pipe, pipe);
  EXPECT_EQ(read(out), Ints{5});
}

TEST_P(SpirvExport, RefusesToEnqueue) {
  const char *source = "kernel void test(queue_t q) { enqueue_kernel(q, 0, ndrange_1D(1), ^{}); }";
  EXPECT_THAT([&] { compileToSpirv(source, "-cl-std=CL3.0"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("the kernel of a block")));
}

TEST_P(SpirvExport, KeepsChainsOfIntegerConversions) {
  EXPECT_EQ(resultOfExported("*out = (uchar)bits;"), Ints{0xef});
  EXPECT_EQ(resultOfExported("*out = (char)bits;"), Ints{-0x11});
  EXPECT_EQ(resultOfExported("*out = (uchar)(ushort)bits;"), Ints{0xef});
  EXPECT_EQ(resultOfExported("*out = (ushort)(char)bits;"), Ints{0xffef});
  EXPECT_EQ(resultOfExported("*out = (long)(short)(uchar)bits;"), Ints{0xef});
  EXPECT_EQ(resultOfExported("*out = convert_int2(convert_ushort2(convert_char2((ulong2)bits))).y;"), Ints{0xffef});
}

TEST_P(SpirvExport, KeepsAConstantThatIsViewedAsAVector) {
  EXPECT_EQ(resultOfExported("*out = (uchar)as_ulong(as_uchar8(0x0700000000000001ul).s76543210);"), Ints{7});
}

} // namespace
} // namespace weft::test
