// cl_exp_defined_builtin_kernels: how its kernels are defined, given arguments and refused.
#include "api/built_in_kernel.h"

#include <fstream>

using testing::HasSubstr;

namespace weft::test {
namespace {

TEST_P(Contract, ListsItsBuiltInKernels) {
  EXPECT_EQ(device.getInfo<CL_DEVICE_BUILT_IN_KERNELS>(), "gemm_exp;matmul_exp");
  EXPECT_STREQ(device.getInfo<CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION>().at(1).name, "matmul_exp");
  EXPECT_THAT(device.getInfo<CL_DEVICE_EXTENSIONS>(), HasSubstr("cl_exp_defined_builtin_kernels cl_exp_tensor"));
}

TEST_P(Contract, BuiltInKernelsOfManyShapesShareTheirCode) {
  auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  std::vector<cl::Kernel> kernels;
  cl::Buffer ones = floats(context, Floats(256, 1)), c = floats(context, Floats(256));
  auto multiply = [&](cl_ulong rows, cl_ulong depth) {
    const cl_dbk_attributes_matmul_exp attributes{tensorOf(f32, {rows, depth}), tensorOf(f32, {depth, 3}),
                                                  tensorOf(f32, {rows, 3})};
    setArguments(kernels.emplace_back(builtIn(context, CL_DBK_MATMUL_EXP, &attributes)), ones, ones, c);
    queue.enqueueNDRangeKernel(kernels.back(), cl::NullRange, 1);
    Floats sums = readFloats(queue, c);
    sums.resize(rows * 3);
    EXPECT_EQ(sums, Floats(rows * 3, depth));
  };
  multiply(4, 2);
  const auto before = mappings();
  for (cl_ulong rows = 5; rows < 15; ++rows)
    for (cl_ulong depth : {3, 5, 8}) multiply(rows, depth);
  // Each piece of code is several mappings.
  EXPECT_LT(mappings() - before, 60);
}

TEST_P(Contract, GemmRefusesToOverwriteAnInput) {
  cl::Buffer a = floats(context, left), b = floats(context, right);
  auto run = [&](cl::Kernel kernel, const auto &...arguments) {
    setArguments(kernel, arguments...);
    return codeOf([&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1); });
  };
  EXPECT_EQ(run(builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul), a, b, b), CL_MEM_COPY_OVERLAP);
  EXPECT_THAT(messages(), HasSubstr("kernel product would overwrite b"));
  const cl_tensor_layout_blas_exp columns{{0}};
  const cl_dbk_attributes_gemm_exp turning{square, square, laidOut(square, CL_TENSOR_LAYOUT_BLAS_EXP, &columns),
                                           square};
  EXPECT_EQ(run(builtIn(context, CL_DBK_GEMM_EXP, &turning), a, a, b, b, 1.0F, 1.0F), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(readFloats(queue, b), right);

  // Blocks of one matrix, side by side and then one row apart.
  const size_t half = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8 / sizeof(float);
  const cl_tensor_layout_blas_pitched_exp layout{{1}, {2 * half}};
  const cl_tensor_desc_exp block = laidOut(square, CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &layout);
  const cl_dbk_attributes_matmul_exp blocks{block, block, block};
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &blocks);
  cl::Buffer whole = floats(context, Floats(6 * half, 3));
  auto at = [&](size_t element) { return tensorView(whole, element * sizeof(float), block); };
  EXPECT_EQ(run(matmul, at(0), at(0), at(half)), CL_SUCCESS);
  EXPECT_EQ(run(matmul, at(3 * half), at(2 * half), at(0)), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(run(matmul, at(0), at(half), at(2 * half)), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(readFloats(queue, whole).at(3 * half + 1), 18);
}

TEST_P(Contract, MatmulRefusesSharedMemoryThatIsTooSmall) {
  if (!device.getInfo<CL_DEVICE_SVM_CAPABILITIES>()) GTEST_SKIP() << "the device has no shared virtual memory";
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul);
  auto *shared = static_cast<float *>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 5 * sizeof(float), 0));
  EXPECT_EQ(clSetKernelArgSVMPointer(matmul(), 0, shared + 1), CL_SUCCESS);
  EXPECT_EQ(clSetKernelArgSVMPointer(matmul(), 0, shared + 2), CL_INVALID_ARG_VALUE);
  EXPECT_THAT(messages(), HasSubstr("a of kernel product needs 16 bytes, and the buffer has 12"));
  clSVMFree(context(), shared);
}

TEST_P(Contract, MatmulRefusesADevicePointerThatIsTooNearTheEnd) {
  if (!offers("cl_ext_buffer_device_address")) GTEST_SKIP() << "the device has no device pointers";
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul);
  cl::Buffer five = buffer(Ints(5), CL_MEM_READ_WRITE | CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT);
  cl_ulong address = 0;
  five.getInfo(CL_MEM_DEVICE_ADDRESS_EXT, &address);
  EXPECT_EQ(extensions().clSetKernelArgDevicePointerEXT(matmul(), 0, address + 4), CL_SUCCESS);
  EXPECT_EQ(extensions().clSetKernelArgDevicePointerEXT(matmul(), 0, address + 8), CL_INVALID_ARG_VALUE);
}

TEST_P(Contract, AProgramHoldsSeveralBuiltInKernelsUnderAnyNamesAndForAnyRange) {
  const cl_tensor_desc_exp bytes = tensorOf(i8, {2, 2});
  const cl_dbk_attributes_matmul_exp integers{bytes, bytes, tensorOf(i32, {2, 2}), CL_TRUE};
  cl_int support = 1;
  cl::Program program =
      define(context, {{CL_DBK_MATMUL_EXP, "dot", &integers}, {CL_DBK_GEMM_EXP, "my gemm", &squareGemm}}, &support);
  EXPECT_EQ(support, CL_SUCCESS);
  EXPECT_EQ(codeOf([&] { cl::Kernel(program, "dot"); }), CL_INVALID_PROGRAM_EXECUTABLE);
  program.build();
  EXPECT_EQ(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "dot;my gemm");
  EXPECT_EQ(program.getInfo<CL_PROGRAM_BINARY_SIZES>(), std::vector<size_t>{0});

  cl::Kernel matmul(program, "dot"), gemm = cl::Kernel(program, "my gemm").clone();
  EXPECT_EQ(matmul.getArgInfo<CL_KERNEL_ARG_NAME>(2), "c");
  cl::Buffer packed = buffer({0x04030201}), sums = buffer(Ints(4));
  setArguments(matmul, packed, packed, sums);
  queue.enqueueNDRangeKernel(matmul, cl::NDRange(5, 5), cl::NDRange(8, 6), cl::NDRange(2, 2));
  EXPECT_EQ(read(sums), (Ints{10, 14, 14, 20}));

  const size_t origin = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
  cl::Buffer a = floats(context, left), b = floats(context, right);
  cl::Buffer c = tensorView(cl::Buffer(context, 0, 2 * origin), origin, square);
  setArguments(gemm, a, b, c, c);
  queue.enqueueNDRangeKernel(gemm, cl::NullRange, 1000);
  EXPECT_EQ(readFloats(queue, c), leftTimesRight);
}

TEST_P(Contract, MatmulCanBeRecordedAndUpdated) {
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul);
  cl::Buffer a = floats(context, left), b = floats(context, right), c = floats(context, Floats(4));
  setArguments(matmul, a, b, c);
  CommandBuffer commands({queue}, CL_COMMAND_BUFFER_MUTABLE_KHR);
  cl_mutable_command_khr command = commands.launch(matmul, 1).command;
  commands.finalize();
  commands.enqueue();
  EXPECT_EQ(readFloats(queue, c), leftTimesRight);
  commands.setArgument(command, 1, a());
  commands.enqueue();
  EXPECT_EQ(readFloats(queue, c), (Floats{7, 10, 15, 22}));
}

TEST_P(TwoDevices, EachRunsItsOwnVersionOfABuiltInKernel) {
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul);
  cl::Buffer a = floats(context, left), b = floats(context, right), c = floats(context, Floats(4));
  setArguments(matmul, a, b, c);
  queue.enqueueNDRangeKernel(matmul, cl::NullRange, 1);
  queue.finish();
  cl::CommandQueue other(context, devices.at(1));
  setArguments(matmul, a, c, b);
  other.enqueueNDRangeKernel(matmul, cl::NullRange, 1);
  EXPECT_EQ(readFloats(other, b), (Floats{105, 122, 229, 266}));
}

TEST_P(Contract, MatmulRefusesAnOperandThatDoesNotFit) {
  cl::Kernel matmul = builtIn(context, CL_DBK_MATMUL_EXP, &squareMatmul);
  auto set = [&](const cl::Buffer &operand) { return codeOf([&] { matmul.setArg(2, operand); }); };
  const cl_tensor_layout_blas_exp columns{{0}}, rows{{1}};
  EXPECT_EQ(set(floats(context, Floats(3))), CL_INVALID_ARG_VALUE);
  EXPECT_THAT(messages(), HasSubstr("c of kernel product needs 16 bytes, and the buffer has 12"));
  EXPECT_EQ(set(floats(context, left, CL_MEM_READ_ONLY)), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set(tensorBuffer(context, tensorOf(i32, {2, 2}))), CL_INVALID_TENSOR_DATATYPE_EXP);
  EXPECT_EQ(set(tensorBuffer(context, tensorOf(f32, {4}))), CL_INVALID_TENSOR_RANK_EXP);
  EXPECT_EQ(set(tensorBuffer(context, tensorOf(f32, {4, 1}))), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_EQ(set(tensorBuffer(context, laidOut(square, CL_TENSOR_LAYOUT_BLAS_EXP, &columns))),
            CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_EQ(set(tensorBuffer(context, laidOut(square, CL_TENSOR_LAYOUT_BLAS_EXP, &rows))), CL_SUCCESS);
  EXPECT_EQ(codeOf([&] { queue.enqueueNDRangeKernel(matmul, cl::NullRange, 1); }), CL_INVALID_KERNEL_ARGS);
}

TEST_P(Contract, BadAttributesAreRefusedWithTheirCause) {
  auto expect = [&](const cl_dbk_attributes_matmul_exp &attributes, cl_int code, const char *cause) {
    cl_int support = 1;
    EXPECT_EQ(codeOf([&] { define(context, {{CL_DBK_MATMUL_EXP, "product", &attributes}}, &support); }), code) << cause;
    EXPECT_EQ(support, code);
    EXPECT_THAT(messages(), HasSubstr(cause));
  };
  const cl_tensor_desc_exp wide = tensorOf(f32, {2, 3}), pair = tensorOf(f32, {2, 2, 2}),
                           halves = tensorOf(f16, {2, 2});
  const cl_tensor_layout_blas_pitched_exp overlapping{{1}, {1}};
  cl_tensor_desc_exp changing = square;
  changing.properties[0] = CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP;
  expect({wide, square, square}, CL_INVALID_TENSOR_SHAPE_EXP, "op(a) is 2 x 3, and op(b) is 2 x 2");
  expect({wide, square, square, CL_TRUE}, CL_INVALID_TENSOR_SHAPE_EXP, "the product is 3 x 2, and c is 2 x 2");
  expect({tensorOf(f32, {3, 2, 2}), pair, pair}, CL_INVALID_TENSOR_SHAPE_EXP, "a is a batch of 3, and c of 2");
  expect({tensorOf(f32, {2}), square, square}, CL_INVALID_TENSOR_RANK_EXP, "a has rank 1, not 2 or 3");
  expect({square, pair, square}, CL_INVALID_TENSOR_RANK_EXP, "b has rank 3, and c has rank 2");
  expect({square, halves, square}, CL_INVALID_TENSOR_DATATYPE_EXP, "a has the type FP32, and b has FP16");
  expect({square, square, halves}, CL_DBK_UNSUPPORTED_EXP, "no product of FP32 into FP16");
  expect({square, square, laidOut(square, CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &overlapping)},
         CL_INVALID_TENSOR_LAYOUT_EXP, "the strides of c make its elements overlap");
  expect({square, changing, square}, CL_DBK_UNSUPPORTED_EXP, "b is mutable");
  expect({square, square, square, 0, 0, {4}}, CL_DBK_INVALID_ATTRIBUTE_EXP, "0x4 is not a property");
  expect({square, square, square, 0, 0, {CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP, std::bit_cast<uint32_t>(1e-9F)}},
         CL_DBK_UNSUPPORTED_EXP, "relative error of 1e-09");

  auto code = [&](const std::vector<Definition> &definitions) { return codeOf([&] { define(context, definitions); }); };
  const cl_dbk_attributes_matmul_exp lenient{square,
                                             square,
                                             square,
                                             0,
                                             0,
                                             {CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP, std::bit_cast<uint32_t>(1e-3F),
                                              CL_DBK_PROPERTY_NON_DETERMINISTIC_EXP, CL_DBK_PROPERTY_ALLOW_FTZ_EXP}};
  const Definition good{CL_DBK_MATMUL_EXP, "product", &lenient};
  EXPECT_EQ(code({good}), CL_SUCCESS);
  EXPECT_EQ(code({}), CL_INVALID_VALUE);
  EXPECT_EQ(code({good, good}), CL_INVALID_VALUE);
  EXPECT_EQ(code({{CL_DBK_MATMUL_EXP, nullptr, &lenient}}), CL_INVALID_VALUE);
  EXPECT_EQ(code({{37, "product", &lenient}}), CL_DBK_INVALID_ID_EXP);
  EXPECT_EQ(code({{CL_DBK_GEMM_EXP, "product", nullptr}}), CL_DBK_INVALID_ATTRIBUTE_EXP);
}

} // namespace
} // namespace weft::test
