/* Multiplies two matrices with the built-in kernel matmul_exp, from plain C. */
#include <CL/cl_ext_weft.h>

#include <stdio.h>
#include <stdlib.h>

enum { rows = 2, depth = 3, columns = 4 };

static void check(cl_int status, const char *what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with %d\n", what, status);
  exit(EXIT_FAILURE);
}

/* Hears the sentence that names the cause of an error. */
static void CL_CALLBACK explain(const char *cause, const void *details, size_t size, void *user) {
  (void)details, (void)size, (void)user;
  fprintf(stderr, "%s\n", cause);
}

static cl_tensor_desc_exp matrix(cl_ulong height, cl_ulong width) {
  static const cl_tensor_layout_blas_exp rowMajor = {.leading_dims = {1}};
  return (cl_tensor_desc_exp){.rank = 2,
                              .dtype = CL_TENSOR_DTYPE_FP32_EXP,
                              .shape = {height, width},
                              .layout = &rowMajor,
                              .layout_type = CL_TENSOR_LAYOUT_BLAS_EXP};
}

static cl_mem createTensor(cl_context context, const cl_tensor_desc_exp *descriptor, float *contents) {
  const cl_mem_properties properties[] = {CL_MEM_TENSOR_EXP, (uintptr_t)descriptor, 0};
  cl_int status = CL_SUCCESS;
  cl_mem tensor =
      clCreateBufferWithProperties(context, properties, contents ? CL_MEM_COPY_HOST_PTR : 0, 0, contents, &status);
  check(status, "creating a tensor");
  return tensor;
}

int main(void) {
  float a[rows][depth] = {{1, 2, 3}, {4, 5, 6}};
  float b[depth][columns] = {{1, 0, -1, 2}, {0, 1, 3, -2}, {2, 2, 0, 1}};
  float c[rows][columns];

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, explain, NULL, &status);
  check(status, "creating a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating a queue");

  clCreateProgramWithDefinedBuiltInKernelsEXP_t *createProgram = NULL;
  *(void **)&createProgram =
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithDefinedBuiltInKernelsEXP");
  check(createProgram ? CL_SUCCESS : CL_INVALID_PLATFORM, "finding cl_exp_defined_builtin_kernels");

  const cl_dbk_attributes_matmul_exp product = {
      .a = matrix(rows, depth), .b = matrix(depth, columns), .c = matrix(rows, columns)};
  const cl_dbk_id_exp id = CL_DBK_MATMUL_EXP;
  const char *name = "product";
  const void *attributes = &product;
  cl_program program = createProgram(context, 1, &device, 1, &id, &name, &attributes, NULL, &status);
  check(status, "creating the program");
  check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the program");
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "creating the kernel");

  cl_mem tensors[] = {createTensor(context, &product.a, a[0]), createTensor(context, &product.b, b[0]),
                      createTensor(context, &product.c, NULL)};
  for (cl_uint index = 0; index < 3; ++index)
    check(clSetKernelArg(kernel, index, sizeof(cl_mem), (const void *)&tensors[index]), "setting an argument");
  const size_t anyRange = 1;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &anyRange, NULL, 0, NULL, NULL), "enqueueing the kernel");
  check(clEnqueueReadBuffer(queue, tensors[2], CL_TRUE, 0, sizeof c, c, 0, NULL, NULL), "reading the result");

  int wrong = 0;
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column) {
      float expected = 0;
      for (int k = 0; k < depth; ++k) expected += a[row][k] * b[k][column];
      wrong += c[row][column] != expected;
      printf("%4g%s", c[row][column], column + 1 < columns ? "" : "\n");
    }

  for (int index = 0; index < 3; ++index) clReleaseMemObject(tensors[index]);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
