// cl_exp_tensor.
#include "api/tensor.h"

using testing::HasSubstr;

namespace weft::test {
namespace {

static_assert(sizeof(cl_tensor_desc_exp) == 312 && offsetof(cl_tensor_desc_exp, properties) == 8 &&
              offsetof(cl_tensor_desc_exp, shape) == 136 && offsetof(cl_tensor_desc_exp, layout) == 296 &&
              offsetof(cl_tensor_desc_exp, layout_type) == 304);
static_assert(sizeof(cl_tensor_layout_blas_exp) == 80 && sizeof(cl_tensor_layout_blas_pitched_exp) == 240 &&
              sizeof(cl_tensor_layout_ml_exp) == 4 && sizeof(cl_tensor_view_exp) == 16);
static_assert(sizeof(cl_dbk_attributes_gemm_exp) == 1400 && offsetof(cl_dbk_attributes_gemm_exp, trans_a) == 1248 &&
              offsetof(cl_dbk_attributes_gemm_exp, alpha) == 1256 &&
              offsetof(cl_dbk_attributes_gemm_exp, beta) == 1264);
static_assert(sizeof(cl_dbk_attributes_matmul_exp) == 1072 && sizeof(cl_dbk_id_exp) == 4);

constexpr cl_tensor_datatype_exp int32 = CL_TENSOR_DTYPE_INT32_EXP;

TEST_P(Contract, ATensorTakesItsSizeFromItsDescriptor) {
  auto bytes = [&](const cl_tensor_desc_exp &tensor, size_t size = 0) {
    return tensorBuffer(context, tensor, size).getInfo<CL_MEM_SIZE>();
  };
  const cl_tensor_layout_blas_exp columns{{1, 2}};
  const cl_tensor_layout_blas_pitched_exp pitched{{2, 1}, {10, 100}};
  const cl_tensor_layout_ml_exp channels{CL_TENSOR_LAYOUT_ML_CHW_EXP};
  const cl_tensor_desc_exp tensor = tensorOf(int32, {2, 3, 5});
  EXPECT_EQ(bytes(tensor), 120);
  EXPECT_EQ(bytes(tensor, 200), 200);
  EXPECT_EQ(bytes(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_EXP, &columns)), 120);
  EXPECT_EQ(bytes(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &pitched)), (100 + 20 + 5) * 4);
  EXPECT_EQ(bytes(laidOut(tensor, CL_TENSOR_LAYOUT_ML_EXP, &channels)), 120);
  EXPECT_EQ(bytes(tensorOf(CL_TENSOR_DTYPE_INT4_EXP, {7})), 4);
  EXPECT_EQ(bytes(tensorOf(CL_TENSOR_DTYPE_COMPLEX128_EXP, std::vector<cl_ulong>(20, 1))), 16);
  EXPECT_EQ(codeOf([&] { bytes(tensor, 119); }), CL_INVALID_BUFFER_SIZE);
}

TEST_P(Contract, ATensorViewSharesItsParentsBytes) {
  const size_t origin = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, first = origin / sizeof(int);
  Ints contents = countFrom(0, first + 6);
  cl::Buffer parent = tensorBuffer(context, tensorOf(int32, {contents.size()}), 0, contents.data());
  EXPECT_EQ(read(tensorView(parent, origin, tensorOf(int32, {2, 3}))), countFrom(first, 6));
  EXPECT_EQ(codeOf([&] { tensorView(parent, origin, tensorOf(int32, {7})); }), CL_INVALID_VALUE);
  EXPECT_EQ(codeOf([&] { tensorView(parent, 4, tensorOf(int32, {1})); }), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(codeOf([&] { tensorView(parent, 0, tensorOf(int32, {})); }), CL_INVALID_TENSOR_RANK_EXP);
  const cl_tensor_view_exp empty{};
  EXPECT_EQ(codeOf([&] { parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP, &empty); }),
            CL_INVALID_VALUE);
}

TEST_P(Contract, ABadDescriptorIsRefusedWithItsCause) {
  auto expect = [&](const cl_tensor_desc_exp &tensor, cl_int code, const char *cause) {
    EXPECT_EQ(codeOf([&] { tensorBuffer(context, tensor); }), code) << cause;
    EXPECT_THAT(messages(), HasSubstr(cause));
  };
  expect({.rank = 21, .dtype = int32}, CL_INVALID_TENSOR_RANK_EXP, "rank 21");
  expect(tensorOf(19, {1}), CL_INVALID_TENSOR_DATATYPE_EXP, "type of element 19");
  expect(tensorOf(int32, {2, 0}), CL_INVALID_TENSOR_SHAPE_EXP, "dimension 1 of the tensor is empty");
  expect(tensorOf(int32, {1UL << 32, 1UL << 32}), CL_INVALID_TENSOR_SHAPE_EXP, "more elements");

  cl_tensor_desc_exp tensor = tensorOf(int32, {2, 3, 5});
  const cl_tensor_layout_blas_exp twice{{1, 1}}, beyond{{3, 1}};
  const cl_tensor_layout_blas_pitched_exp far{{2, 1}, {1UL << 63, 1}};
  const cl_tensor_layout_ml_exp flat{CL_TENSOR_LAYOUT_ML_NC_EXP}, unknown{9};
  constexpr cl_int badLayout = CL_INVALID_TENSOR_LAYOUT_EXP;
  expect(laidOut(tensor, 4, &twice), badLayout, "type of layout 4");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_EXP, nullptr), badLayout, "must be null exactly when");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_EXP, &twice), badLayout, "dimension 1 twice");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_EXP, &beyond), badLayout, "3 cannot be a leading dimension");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP, &far), badLayout, "beyond any address");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_ML_EXP, &flat), badLayout, "the layout NC");
  expect(laidOut(tensor, CL_TENSOR_LAYOUT_ML_EXP, &unknown), badLayout, "ML layout 9");

  tensor.properties[0] = 4;
  expect(tensor, CL_INVALID_TENSOR_PROPERTY_EXP, "property 0x4");
  std::ranges::fill(tensor.properties, CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP);
  expect(tensor, CL_INVALID_TENSOR_PROPERTY_EXP, "do not end with zero");
}

} // namespace
} // namespace weft::test
