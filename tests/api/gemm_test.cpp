// The values of the built-in matrix products. Operands are small integers, so that every sum is exact in any order.
#include "api/built_in_kernel.h"

#include <CL/cl_half.h>

#include <bit>
#include <cmath>
#include <random>

namespace weft::test {
namespace {

template <class T> std::string bytesOf(T value) { return {reinterpret_cast<const char *>(&value), sizeof value}; }

/// Rounds to the nearest, and to even.
std::string encode(Type type, double value) {
  switch (type) {
  case f16: return bytesOf(cl_half_from_double(value, CL_HALF_RTE));
  case bf16: {
    int exponent = 0;
    double significand = std::nearbyint(std::frexp(value, &exponent) * 256);
    return bytesOf(static_cast<float>(std::ldexp(significand, exponent - 8))).substr(2);
  }
  case f32: return bytesOf(static_cast<float>(value));
  case f64: return bytesOf(value);
  default: return bytesOf(static_cast<int>(value)).substr(0, type == i32 ? 4 : 1);
  }
}

struct Layout {
  std::array<cl_uint, 2> leading{2, 1};
  cl_ulong padding = 0;
  bool isBroadcast = false;
};
constexpr Layout byColumns{{1, 2}}, batchFirst{{0, 2}}, paddedRows{{2, 1}, 3}, paddedColumns{{1, 2}, 5},
    broadcast{{2, 1}, 0, true};

/// A batch of matrices on the host.
class Operand {
public:
  Operand(Type type, std::array<cl_ulong, 3> shape, Layout layout, unsigned seed) : type_(type), shape_(shape) {
    auto [first, second] = layout.leading;
    strides_[first] = 1;
    strides_[second] = shape[first] + layout.padding;
    strides_[3 - first - second] = layout.isBroadcast ? 0 : strides_[second] * shape[second] + layout.padding;
    layout_ = {{first, second}, {strides_[second], strides_[3 - first - second]}};
    values_.resize(indexOf(shape[0] - 1, shape[1] - 1, shape[2] - 1) + 1 + layout.padding);
    std::minstd_rand random(seed);
    std::uniform_int_distribution<int> any(type == u8   ? 0
                                           : type == i8 ? -128
                                                        : -4,
                                           type == u8   ? 255
                                           : type == i8 ? 127
                                                        : 4);
    std::ranges::generate(values_, [&] { return any(random); });
  }

  double &at(size_t batch, size_t row, size_t column) { return values_[indexOf(batch % shape_[0], row, column)]; }

  cl_tensor_desc_exp descriptor() const {
    return laidOut(tensorOf(type_, {shape_.begin(), shape_.end()}), CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &layout_);
  }

  std::string bytes() const {
    std::string all;
    for (double value : values_) all += encode(type_, value);
    return all;
  }

private:
  size_t indexOf(size_t batch, size_t row, size_t column) const {
    return batch * strides_[0] + row * strides_[1] + column * strides_[2];
  }

  Type type_;
  std::array<cl_ulong, 3> shape_, strides_{};
  cl_tensor_layout_blas_pitched_exp layout_{};
  std::vector<double> values_;
};

struct Gemm {
  Type input = f32, output = input;
  cl_ulong batch = 1, rows, depth, columns;
  Layout a, b, addend, c;
  bool transposesA = false, transposesB = false;
  cl_ulong batchOfB = batch;
  double alpha = 2, beta = -3;
  float allowedError = 0;
};

/// Compares all the result's bytes, with those between its rows, against three plain loops.
void expectRight(const cl::Context &context, const cl::CommandQueue &queue, const Gemm &gemm) {
  SCOPED_TRACE(testing::Message() << "type " << gemm.input << " into " << gemm.output << ", " << gemm.batch << " x "
                                  << gemm.rows << " x " << gemm.depth << " x " << gemm.columns);
  auto stored = [](cl_ulong batch, cl_ulong rows, cl_ulong columns, bool isTransposed) {
    return isTransposed ? std::array{batch, columns, rows} : std::array{batch, rows, columns};
  };
  Operand a(gemm.input, stored(gemm.batch, gemm.rows, gemm.depth, gemm.transposesA), gemm.a, 1);
  Operand b(gemm.input, stored(gemm.batchOfB, gemm.depth, gemm.columns, gemm.transposesB), gemm.b, 2);
  Operand addend(gemm.output, {gemm.batch, gemm.rows, gemm.columns}, gemm.addend, 3);
  Operand c(gemm.output, {gemm.batch, gemm.rows, gemm.columns}, gemm.c, 4);
  cl_dbk_attributes_gemm_exp attributes{a.descriptor(), b.descriptor(),   addend.descriptor(),
                                        c.descriptor(), gemm.transposesA, gemm.transposesB};
  encode(gemm.output, gemm.alpha).copy(reinterpret_cast<char *>(&attributes.alpha), sizeof attributes.alpha);
  encode(gemm.output, gemm.beta).copy(reinterpret_cast<char *>(&attributes.beta), sizeof attributes.beta);
  if (gemm.allowedError > 0) {
    attributes.kernel_props[0] = CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP;
    attributes.kernel_props[1] = std::bit_cast<uint32_t>(gemm.allowedError);
  }
  cl::Kernel kernel = builtIn(context, CL_DBK_GEMM_EXP, &attributes);
  std::vector<cl::Buffer> buffers;
  for (const Operand *operand : {&a, &b, &addend, &c}) {
    std::string bytes = operand->bytes();
    buffers.push_back(tensorBuffer(context, operand->descriptor(), bytes.size(), bytes.data()));
    kernel.setArg(buffers.size() - 1, buffers.back());
  }
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);

  for (size_t batch = 0; batch < gemm.batch; ++batch)
    for (size_t row = 0; row < gemm.rows; ++row)
      for (size_t column = 0; column < gemm.columns; ++column) {
        double sum = 0;
        for (size_t k = 0; k < gemm.depth; ++k)
          sum += (gemm.transposesA ? a.at(batch, k, row) : a.at(batch, row, k)) *
                 (gemm.transposesB ? b.at(batch, column, k) : b.at(batch, k, column));
        c.at(batch, row, column) = gemm.alpha * sum + gemm.beta * addend.at(batch, row, column);
      }
  std::string expected = c.bytes(), actual(expected.size(), 0);
  queue.enqueueReadBuffer(buffers.back(), CL_TRUE, 0, actual.size(), actual.data());
  EXPECT_EQ(std::ranges::mismatch(actual, expected).in1 - actual.begin(), actual.size()) << "is the first wrong byte";
}

TEST_P(Contract, GemmRoundsItsFactorsOnlyWhereTheCallerAllowsIt) {
  expectRight(context, queue, {.rows = 70, .depth = 37, .columns = 19, .a = paddedColumns, .allowedError = 0.01F});

  // The factor is nearer to 1 + 2^-10 than to 1.
  constexpr float factor = 1 + 0x3p-12F;
  const bool hasTf32 = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_weft_tensor_cores_tf32") != std::string::npos;
  const cl_tensor_desc_exp matrix = tensorOf(f32, {16, 16});
  for (float error : {0x1p-10F, 0x1p-9F}) {
    cl_dbk_attributes_matmul_exp attributes{
        matrix, matrix, matrix, 0, 0, {CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP, std::bit_cast<uint32_t>(error)}};
    cl::Buffer result = floats(context, Floats(256));
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer>(builtIn(context, CL_DBK_MATMUL_EXP, &attributes))(
        {queue, 1}, floats(context, Floats(256, factor)), floats(context, Floats(256, 1)), result)
        .wait();
    EXPECT_EQ(readFloats(queue, result), Floats(256, 16 * (hasTf32 && error == 0x1p-9F ? 1 + 0x1p-10F : factor)));
  }
}

TEST_P(Contract, GemmMultipliesEachType) {
  bool transposes = false;
  for (auto [input, output] :
       {std::pair{f32, f32}, {f64, f64}, {f16, f16}, {f16, f32}, {bf16, f32}, {bf16, bf16}, {i8, i32}, {u8, i32}}) {
    transposes = !transposes;
    expectRight(context, queue,
                {.input = input,
                 .output = output,
                 .rows = 17,
                 .depth = 35,
                 .columns = 21,
                 .transposesA = transposes,
                 .transposesB = transposes});
  }
}

// A CPU packs these into words, in vectors where it can and in several parts of the depth.
TEST_P(Contract, GemmMultipliesEachNarrowTypeInEachOrientation) {
  for (auto [input, output] : {std::pair{bf16, f32}, {i8, i32}})
    for (int sides = 0; sides < 4; ++sides)
      expectRight(context, queue,
                  {.input = input,
                   .output = output,
                   .rows = sides == 2 ? 69U : 7U,
                   .depth = sides == 1 || sides == 2 ? 1043U : 83U,
                   .columns = 19,
                   .transposesA = sides >= 2,
                   .transposesB = sides % 2 == 1});
}

// A GPU copies runs of 16 or 4 bytes where the strides allow it. Here the last run of each row is cut short.
TEST_P(Contract, GemmReadsRunsInEachOrientation) {
  for (auto [type, sides, padding] :
       {std::tuple{f32, 0, 3U}, {f32, 3, 3U}, {f16, 0, 3U}, {f16, 1, 1U}, {f16, 2, 3U}, {f64, 1, 1U}}) {
    const Layout padded{{2, 1}, padding};
    expectRight(context, queue,
                {.input = type,
                 .rows = 21,
                 .depth = type == f16 ? 141U : 77U,
                 .columns = 29,
                 .a = padded,
                 .b = padded,
                 .transposesA = sides >= 2,
                 .transposesB = sides % 2 == 1});
  }
}

TEST_P(Contract, MatmulTakesSharedMemoryThatIsAlignedOnlyToAnElement) {
  if (!device.getInfo<CL_DEVICE_SVM_CAPABILITIES>()) GTEST_SKIP() << "the device has no shared virtual memory";
  const cl_tensor_desc_exp matrix = tensorOf(f32, {4, 4});
  const cl_dbk_attributes_matmul_exp attributes{matrix, matrix, matrix};
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &attributes);
  const Floats values{9, 1, 2, 3, 4, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2};
  auto *shared = static_cast<float *>(clSVMAlloc(context(), CL_MEM_READ_WRITE, values.size() * sizeof(float), 0));
  EXPECT_EQ(
      clEnqueueSVMMemcpy(queue(), CL_TRUE, shared, values.data(), values.size() * sizeof(float), 0, nullptr, nullptr),
      CL_SUCCESS);
  const cl::Buffer result = floats(context, Floats(16));
  for (cl_uint index : {0, 1}) EXPECT_EQ(clSetKernelArgSVMPointer(matmul(), index, shared + 1), CL_SUCCESS);
  matmul.setArg(2, result);
  queue.enqueueNDRangeKernel(matmul, cl::NullRange, 1);
  EXPECT_EQ(readFloats(queue, result), (Floats{1, 4, 6, 12, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 4}));
  clSVMFree(context(), shared);
}

TEST_P(Contract, GemmFollowsEachLayout) {
  for (const Gemm &gemm : std::initializer_list<Gemm>{{.batch = 2,
                                                       .rows = 19,
                                                       .depth = 18,
                                                       .columns = 33,
                                                       .a = paddedRows,
                                                       .b = paddedColumns,
                                                       .addend = byColumns,
                                                       .c = paddedRows},
                                                      {.batch = 2,
                                                       .rows = 33,
                                                       .depth = 17,
                                                       .columns = 7,
                                                       .a = paddedColumns,
                                                       .b = paddedRows,
                                                       .c = paddedColumns,
                                                       .transposesB = true},
                                                      {.batch = 3,
                                                       .rows = 5,
                                                       .depth = 18,
                                                       .columns = 18,
                                                       .a = batchFirst,
                                                       .b = batchFirst,
                                                       .addend = batchFirst,
                                                       .c = batchFirst},
                                                      {.batch = 3,
                                                       .rows = 4,
                                                       .depth = 3,
                                                       .columns = 16,
                                                       .a = broadcast,
                                                       .addend = broadcast,
                                                       .batchOfB = 1,
                                                       .alpha = -0.5,
                                                       .beta = 0.25}})
    expectRight(context, queue, gemm);
}

TEST_P(Contract, GemmMultipliesVectorsAndScalars) {
  for (const Gemm &gemm : std::initializer_list<Gemm>{
           {.rows = 1, .depth = 1, .columns = 1},
           {.rows = 1, .depth = 300, .columns = 1},
           {.rows = 37, .depth = 20, .columns = 1, .c = paddedRows},
           {.batch = 2, .rows = 1, .depth = 21, .columns = 37, .addend = batchFirst},
           {.input = bf16, .rows = 35, .depth = 5, .columns = 1, .transposesA = true},
           {.input = f64, .rows = 1, .depth = 19, .columns = 11, .a = paddedColumns, .transposesB = true},
           {.rows = 1, .depth = 3, .columns = 5},
           {.rows = 20, .depth = 1, .columns = 40}})
    expectRight(context, queue, gemm);
}

TEST_P(Contract, GemmRoundsANarrowResultOnce) {
  for (Type type : {f16, bf16})
    expectRight(context, queue, {.input = type, .rows = 16, .depth = 300, .columns = 16, .alpha = 37});
}

TEST_P(Contract, GemmSpansSeveralBlocks) {
  // A GPU may be a slow stand-in, and its blocks are small.
  const bool isCpu = device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
  const cl_ulong rows = isCpu ? 531 : 131, depth = isCpu ? 277 : 17, columns = isCpu ? 301 : 150;
  expectRight(context, queue, {.rows = rows, .depth = depth, .columns = columns});
  expectRight(context, queue, {.rows = rows, .depth = depth, .columns = columns, .a = byColumns, .b = byColumns});
  expectRight(context, queue, {.input = f16, .rows = rows, .depth = depth, .columns = columns});
  for (bool transposes : {false, true})
    expectRight(context, queue,
                {.rows = 1, .depth = isCpu ? 50U : 3U, .columns = isCpu ? 4099U : 150U, .transposesB = transposes});
  expectRight(context, queue, {.batch = isCpu ? 700U : 7U, .rows = 3, .depth = 5, .columns = 17});
  // This many get code for their own shape.
  if (isCpu) expectRight(context, queue, {.batch = 1100, .rows = 5, .depth = 3, .columns = 6, .c = paddedColumns});
}

TEST_P(Contract, GemmFillsWarpgroupsInEachOrientation) {
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_weft_tensor_cores_warpgroup") == std::string::npos)
    GTEST_SKIP() << "the device has no warpgroups";
  // The stages wrap around, and no size is a multiple of a block's. The padding makes each stride one of 16 bytes.
  const Layout padded{{2, 1}, 6};
  for (unsigned sides = 0; sides < 4; ++sides)
    expectRight(context, queue,
                {.input = sides % 3 ? f16 : bf16,
                 .output = f32,
                 .rows = 66,
                 .depth = 330,
                 .columns = 74,
                 .a = padded,
                 .b = padded,
                 .transposesA = sides >= 2,
                 .transposesB = sides % 2 == 1});
  // Enough blocks for the largest kind.
  const cl_ulong batch = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  for (bool transposes : {false, true})
    expectRight(context, queue,
                {.input = f16,
                 .batch = batch,
                 .rows = 104,
                 .depth = 24,
                 .columns = 120,
                 .transposesA = transposes,
                 .transposesB = transposes});
  // Sums are carried.
  expectRight(context, queue, {.input = f16, .output = f32, .rows = 64, .depth = 4168, .columns = 64});
}

TEST_P(Contract, GemmIsRightForRandomShapesAndLayouts) {
  // WEFT_TEST_GEMMS asks for a longer search.
  const char *wanted = std::getenv("WEFT_TEST_GEMMS");
  std::minstd_rand random(7); // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  auto among = [&]<class T>(std::initializer_list<T> choices) { return choices.begin()[random() % choices.size()]; };
  auto size = [&] { return 1 + random() % among({1UL, 8UL, 40UL, wanted ? 600UL : 40UL}); };
  auto layout = [&] { return among({Layout{}, byColumns, paddedRows, paddedColumns, batchFirst}); };
  for (int count = wanted ? std::stoi(wanted) : 4; count > 0; --count) {
    auto [input, output] = among({std::pair{f32, f32}, {f32, f32}, {f64, f64}, {f16, f16}, {bf16, f32}, {i8, i32}});
    expectRight(context, queue,
                {input, output, among({1UL, 1UL, 3UL}), size(), size(), size(), layout(), layout(), layout(), layout(),
                 among({false, true}), among({false, true})});
  }
}

TEST_P(Contract, MatmulReachesBeyondTwoToThe31Elements) {
  constexpr size_t pitch = (size_t{1} << 31) + 5;
  if (device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < pitch + 2 || GetParam().devices.front() != 0)
    GTEST_SKIP() << "only the host's memory can be left untouched";
  const cl_tensor_layout_blas_pitched_exp layout{{1}, {pitch}};
  const cl_tensor_desc_exp spread = laidOut(tensorOf(i8, {2, 2}), CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &layout);
  const cl_dbk_attributes_matmul_exp attributes{spread, spread, tensorOf(i32, {2, 2})};
  cl::Buffer a = tensorBuffer(context, spread), c = buffer(Ints(4));
  queue.enqueueWriteBuffer(a, CL_TRUE, 0, 2, "\1\2");
  queue.enqueueWriteBuffer(a, CL_TRUE, pitch, 2, "\3\4");
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &attributes);
  setArguments(matmul, a, a, c);
  queue.enqueueNDRangeKernel(matmul, cl::NullRange, 1);
  EXPECT_EQ(read(c), (Ints{7, 10, 15, 22}));
}

TEST_P(Contract, GemmTakesFactorsAsArgumentsAndReadsNoAddendForAZeroBeta) {
  cl::Kernel gemm = builtIn(context, CL_DBK_GEMM_EXP, &squareGemm);
  cl::Buffer a = floats(context, left), b = floats(context, right), c = floats(context, Floats(4, NAN));
  auto run = [&] {
    queue.enqueueNDRangeKernel(gemm, cl::NullRange, 1);
    return readFloats(queue, c);
  };
  setArguments(gemm, a, b, c, c);
  EXPECT_EQ(run(), leftTimesRight);
  setArguments(gemm, a, b, c, c, 2.0F, cl_tensor_datatype_value_exp{.ff = 1});
  EXPECT_EQ(run(), (Floats{57, 66, 129, 150}));
  setArguments(gemm, a, b, cl::Buffer(), c, -1.0F);
  EXPECT_EQ(codeOf(run), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(messages(), testing::HasSubstr("c_in of kernel product is null"));
  gemm.setArg(5, 0.0F);
  EXPECT_EQ(run(), (Floats{-19, -22, -43, -50}));
  EXPECT_EQ(codeOf([&] { gemm.setArg(4, cl_half{}); }), CL_INVALID_ARG_SIZE);
}

TEST_P(Contract, GemmSpreadsANanOnlyWhereItsFormulaDoes) {
  cl::Kernel gemm = builtIn(context, CL_DBK_GEMM_EXP, &squareGemm);
  cl::Buffer a = floats(context, {NAN, 2, 3, 4}), b = floats(context, right), addend = floats(context, left),
             c = floats(context, Floats(4));
  auto expect = [&](float alpha, float beta, const Floats &expected) {
    setArguments(gemm, a, b, addend, c, alpha, beta);
    queue.enqueueNDRangeKernel(gemm, cl::NullRange, 1);
    EXPECT_THAT(readFloats(queue, c), testing::Pointwise(testing::NanSensitiveFloatEq(), expected));
  };
  expect(1, 1, {NAN, NAN, 46, 54});
  expect(0, 2, {2, 4, 6, 8});
  expect(NAN, 0, Floats(4, NAN));
  expect(1, NAN, Floats(4, NAN));
}

TEST_P(Contract, GemmReadsNeitherMatrixForAZeroAlpha) {
  // Each of the CPU's kernels, with and without a copy of `a`, and the tensor cores.
  for (auto [type, rows, transposes] :
       {std::tuple{f32, 17UL, false}, {f16, 17UL, true}, {f32, 1UL, false}, {f32, 1UL, true}}) {
    const cl_tensor_desc_exp result = tensorOf(f32, {rows, 17});
    const cl_dbk_attributes_gemm_exp attributes{
        tensorOf(type, {rows, 17}), tensorOf(type, {17, 17}), result, result, CL_FALSE, transposes};
    cl::Kernel gemm = builtIn(context, CL_DBK_GEMM_EXP, &attributes);
    cl::Buffer nans = buffer(Ints(17 * 17, -1)), c = floats(context, Floats(rows * 17, 5));
    for (const cl::Buffer &matrix : {nans, cl::Buffer()}) {
      setArguments(gemm, matrix, matrix, c, c, 0.0F, 2.0F);
      queue.enqueueNDRangeKernel(gemm, cl::NullRange, 1);
    }
    EXPECT_EQ(readFloats(queue, c), Floats(rows * 17, 20));
  }
}

TEST_P(Contract, MatmulAddsALongSumInBlocks) {
  // One running sum that starts at 2^24 takes no notice of a 1. A GPU may be a slow stand-in.
  const bool isCpu = device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
  const cl_ulong depth = isCpu ? 70'000 : 2100;
  for (auto [type, rows, transposes] :
       {std::tuple{f32, 16UL, false}, {bf16, 16UL, false}, {f32, 1UL, false}, {f32, 1UL, true}}) {
    if (rows == 1 && !isCpu) continue;
    const cl_dbk_attributes_matmul_exp attributes{
        tensorOf(type, {rows, depth}), transposes ? tensorOf(type, {16, depth}) : tensorOf(type, {depth, 16}),
        tensorOf(f32, {rows, 16}), CL_FALSE, transposes};
    const std::string one = encode(type, 1);
    std::string ones;
    for (size_t count = 0; count < 16 * depth; ++count) ones += one;
    std::string first = encode(type, 1 << 24) + ones.substr(one.size());
    cl::Buffer a(context, CL_MEM_COPY_HOST_PTR, first.size(), first.data());
    cl::Buffer b(context, CL_MEM_COPY_HOST_PTR, ones.size(), ones.data()), c = floats(context, Floats(rows * 16));
    cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &attributes);
    setArguments(matmul, a, b, c);
    queue.enqueueNDRangeKernel(matmul, cl::NullRange, 1);
    const Floats sums = readFloats(queue, c);
    // Only the ones in the first block may be lost.
    EXPECT_NEAR(sums.front(), (1 << 24) + depth, 1026);
    if (rows > 1) EXPECT_EQ(sums.back(), depth);
  }
}

TEST_P(Contract, GemmKeepsNanAndInfinityInBfloat16) {
  const cl_tensor_desc_exp column = tensorOf(bf16, {2, 1});
  const cl_dbk_attributes_gemm_exp attributes{column, tensorOf(bf16, {1, 1}), column, column};
  cl::Kernel gemm = builtIn(context, CL_DBK_GEMM_EXP, &attributes);
  cl::Buffer a = buffer({0x7f807fff}), one = buffer({0x3f80}), c = buffer({0});
  setArguments(gemm, a, one, c, c, -1.0F, cl_half{});
  queue.enqueueNDRangeKernel(gemm, cl::NullRange, 1);
  const auto bits = static_cast<uint32_t>(read(c).at(0));
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(bits << 16)));
  EXPECT_EQ(std::bit_cast<float>(bits & 0xffff0000), -INFINITY);
}

} // namespace
} // namespace weft::test
