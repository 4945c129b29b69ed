/* cl_exp_tensor 0.2.1 and cl_exp_defined_builtin_kernels 0.3.1, in C11 and C++. CL/cl_ext_weft.h includes this file.
 * doc/built-in-kernels.md is the guide. */
#ifndef CL_EXT_WEFT_TENSOR_H
#define CL_EXT_WEFT_TENSOR_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cl_exp_tensor */

#define CL_MEM_TENSOR_EXP 0x8000                         /* A property of buffers: the address of a descriptor. */
#define CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP 0x12340001 /* For clCreateSubBuffer, with a cl_tensor_view_exp. */

#define CL_INVALID_TENSOR_LAYOUT_EXP (-2309)
#define CL_INVALID_TENSOR_RANK_EXP (-2310)
#define CL_INVALID_TENSOR_SHAPE_EXP (-2311)
#define CL_INVALID_TENSOR_DATATYPE_EXP (-2312)
#define CL_INVALID_TENSOR_PROPERTY_EXP (-2313)

#define CL_MEM_MAX_TENSOR_RANK_EXP 20
#define CL_MAX_TENSOR_PROPERTIES_EXP 16

typedef cl_uint cl_tensor_datatype_exp;
#define CL_TENSOR_DTYPE_UINT4_EXP 1
#define CL_TENSOR_DTYPE_UINT8_EXP 2
#define CL_TENSOR_DTYPE_UINT16_EXP 3
#define CL_TENSOR_DTYPE_UINT32_EXP 4
#define CL_TENSOR_DTYPE_UINT64_EXP 5
#define CL_TENSOR_DTYPE_INT4_EXP 6
#define CL_TENSOR_DTYPE_INT8_EXP 7
#define CL_TENSOR_DTYPE_INT16_EXP 8
#define CL_TENSOR_DTYPE_INT32_EXP 9
#define CL_TENSOR_DTYPE_INT64_EXP 10
#define CL_TENSOR_DTYPE_FP8E4M3_EXP 11
#define CL_TENSOR_DTYPE_FP8E5M2_EXP 12
#define CL_TENSOR_DTYPE_FP16_EXP 13
#define CL_TENSOR_DTYPE_FP32_EXP 14
#define CL_TENSOR_DTYPE_FP64_EXP 15
#define CL_TENSOR_DTYPE_BFLOAT16_EXP 16
#define CL_TENSOR_DTYPE_COMPLEX64_EXP 17
#define CL_TENSOR_DTYPE_COMPLEX128_EXP 18

/* These have no values: a list of them is just names. */
typedef cl_ulong cl_tensor_properties_exp;
#define CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP 1
#define CL_TENSOR_PROPERTY_MUTABLE_DTYPE_EXP 2
#define CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP 3

typedef cl_uint cl_tensor_layout_type_exp;
#define CL_TENSOR_LAYOUT_OPAQUE_EXP 0       /* `layout` is null. Weft stores the tensor densely, in row-major order. */
#define CL_TENSOR_LAYOUT_BLAS_EXP 1         /* cl_tensor_layout_blas_exp */
#define CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP 2 /* cl_tensor_layout_blas_pitched_exp */
#define CL_TENSOR_LAYOUT_ML_EXP 3           /* cl_tensor_layout_ml_exp */

typedef cl_uint cl_tensor_dim_exp;
typedef cl_ulong cl_tensor_shape_exp;
typedef cl_ulong cl_tensor_stride_exp;

/* `leading_dims` orders the dimensions in memory, fastest first, by their indices in `shape`. It has rank - 1 entries,
 * and the dimension that it leaves out is the slowest. The elements are dense. For the shape {rows, columns}, {1} is
 * row-major and {0} column-major; for {batch, rows, columns} they are {2, 1} and {1, 2}. */
typedef struct {
  cl_tensor_dim_exp leading_dims[CL_MEM_MAX_TENSOR_RANK_EXP];
} cl_tensor_layout_blas_exp;

/* The same order, with strides in elements. Dimension leading_dims[0] has stride 1, and leading_strides[i] is the
 * stride of the dimension that comes AFTER leading_dims[i]: of leading_dims[i + 1], or at the end, of the one left out.
 * So leading_strides[0] is BLAS's "lda". For the shape {batch, rows, columns}:
 *
 *   leading_dims {2, 1}, leading_strides {ld, step}: element (b, r, c) is at b * step + r * ld + c
 *   leading_dims {1, 2}, leading_strides {ld, step}: element (b, r, c) is at b * step + c * ld + r
 *
 * A tensor that is only read may have any strides, and 0 broadcasts. The elements of an output must be distinct. */
typedef struct {
  cl_tensor_dim_exp leading_dims[CL_MEM_MAX_TENSOR_RANK_EXP];
  cl_tensor_stride_exp leading_strides[CL_MEM_MAX_TENSOR_RANK_EXP];
} cl_tensor_layout_blas_pitched_exp;

/* These name the dimensions of `shape` in order, and the elements are dense and row-major. */
typedef cl_uint cl_tensor_layout_ml_type_exp;
#define CL_TENSOR_LAYOUT_ML_C_EXP 1
#define CL_TENSOR_LAYOUT_ML_NC_EXP 2
#define CL_TENSOR_LAYOUT_ML_CN_EXP 3
#define CL_TENSOR_LAYOUT_ML_HW_EXP 4
#define CL_TENSOR_LAYOUT_ML_WH_EXP 5
#define CL_TENSOR_LAYOUT_ML_CHW_EXP 6
#define CL_TENSOR_LAYOUT_ML_NCHW_EXP 7
#define CL_TENSOR_LAYOUT_ML_NHWC_EXP 8

typedef struct {
  cl_tensor_layout_ml_type_exp ml_type;
} cl_tensor_layout_ml_exp;

/* A call that takes a descriptor copies it, with its layout. */
typedef struct {
  cl_uint rank; /* 1 to 20. */
  cl_tensor_datatype_exp dtype;
  cl_tensor_properties_exp properties[CL_MAX_TENSOR_PROPERTIES_EXP]; /* Zero-terminated. */
  cl_tensor_shape_exp shape[CL_MEM_MAX_TENSOR_RANK_EXP];             /* Outermost first. None is zero. */
  const void *layout;
  cl_tensor_layout_type_exp layout_type;
} cl_tensor_desc_exp;

typedef struct {
  size_t origin; /* In bytes, aligned as for any sub-buffer. */
  const cl_tensor_desc_exp *tensor_desc;
} cl_tensor_view_exp;

/* One element of a tensor. `fh` also holds the bits of a bfloat16. */
typedef union {
  cl_char sc;
  cl_short ss;
  cl_int si;
  cl_long sl;
  cl_half fh;
  cl_float ff;
  cl_double fd;
  void *raw;
} cl_tensor_datatype_value_exp;

/* cl_exp_defined_builtin_kernels */

#define CL_DBK_INVALID_ID_EXP (-2306)
#define CL_DBK_INVALID_ATTRIBUTE_EXP (-2307)
#define CL_DBK_UNSUPPORTED_EXP (-2308)

typedef cl_uint cl_dbk_id_exp;
#define CL_DBK_GEMM_EXP 38
#define CL_DBK_MATMUL_EXP 39

#define CL_MAX_DBK_PROPERTIES_EXP 16

/* A zero-terminated list. The first name is followed by an entry that starts with a cl_float; the others stand alone.
 */
typedef cl_ulong cl_dbk_properties_exp;
#define CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP 1
#define CL_DBK_PROPERTY_NON_DETERMINISTIC_EXP 2
#define CL_DBK_PROPERTY_ALLOW_FTZ_EXP 3

/* gemm_exp(a, b, c_in, c_out, alpha, beta): c_out = alpha * op(a) * op(b) + beta * c_in
 *
 * All four have rank 2, or rank 3 with the batch first. An input whose batch is 1 is broadcast. Each descriptor gives
 * the matrix as it is stored, and op swaps its last two dimensions if `trans_` says so. `a` and `b` have one type, and
 * `c_in` and `c_out` another: FP16 gives FP16 or FP32, BFLOAT16 gives BFLOAT16 or FP32, FP32 and FP64 give themselves,
 * and INT8 and UINT8 give INT32.
 *
 * Alpha and beta have the type of `c_out`. Those here hold until arguments 4 and 5 are set, each to such an element or
 * to the whole union; a 16-bit type may also be given a cl_float. If beta is 0, `c_in` is not read and may be null.
 * `c_in` may be `c_out`, with the same layout; otherwise `c_out` shares no element with an input. */
typedef struct {
  cl_tensor_desc_exp a, b, c_in, c_out;
  cl_bool trans_a, trans_b;
  cl_tensor_datatype_value_exp alpha, beta;
  cl_dbk_properties_exp kernel_props[CL_MAX_DBK_PROPERTIES_EXP];
} cl_dbk_attributes_gemm_exp;

/* matmul_exp(a, b, c): c = op(a) * op(b), under the same rules. */
typedef struct {
  cl_tensor_desc_exp a, b, c;
  cl_bool trans_a, trans_b;
  cl_dbk_properties_exp kernel_props[CL_MAX_DBK_PROPERTIES_EXP];
} cl_dbk_attributes_matmul_exp;

/* Makes a program with a kernel for each id, under a name of the caller's choice. Build it, create the kernels, and
 * enqueue them with any valid range. An operand is a tensor that matches its descriptor, or any other buffer or
 * sub-buffer that is large enough. `device_support` may be null; it gets CL_SUCCESS or an error code for each device.
 */
typedef cl_program CL_API_CALL clCreateProgramWithDefinedBuiltInKernelsEXP_t(
    cl_context context, cl_uint num_devices, const cl_device_id *devices, cl_uint num_kernels, const cl_dbk_id_exp *ids,
    const char **names, const void **attributes, cl_int *device_support, cl_int *status);
typedef clCreateProgramWithDefinedBuiltInKernelsEXP_t *clCreateProgramWithDefinedBuiltInKernelsEXP_fn;

#ifdef __cplusplus
}
#endif

#endif
