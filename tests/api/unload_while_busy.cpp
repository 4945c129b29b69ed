// Loads the library given as the argument without the ICD loader, keeps it busy and unloads it. It does all
// that twice, and exits.
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <semaphore>

namespace {

void require(bool holds, const char *step) {
  if (holds) return;
  std::fprintf(stderr, "cannot %s\n", step);
  std::exit(1);
}

/// A launch of `items` follows the callback that this waits for.
void loadAndLeaveBusy(const char *path, size_t items) {
  void *library = dlopen(path, RTLD_NOW);
  require(library, "load the library");
  cl_platform_id platform = nullptr;
  reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
  const cl_icd_dispatch &api = **reinterpret_cast<const cl_icd_dispatch **>(platform);

  cl_device_id device = nullptr;
  api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = api.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = api.clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  const char *source = "kernel void test(global uint *x) { for (int i = 0; i < 1000; i++) *x = *x * 3 + i; }";
  cl_program program = api.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  require(api.clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS, "build");
  cl_kernel kernel = api.clCreateKernel(program, "test", nullptr);
  cl_mem buffer = api.clCreateBuffer(context, 0, sizeof(cl_uint), nullptr, nullptr);
  api.clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void *>(&buffer));

  static std::binary_semaphore reached(0);
  cl_event gate = api.clCreateUserEvent(context, nullptr), first = nullptr;
  api.clEnqueueTask(queue, kernel, 1, &gate, &first);
  api.clSetEventCallback(first, CL_COMPLETE, [](cl_event, cl_int, void *) { reached.release(); }, nullptr);
  require(api.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr) == CL_SUCCESS,
          "launch");
  api.clSetUserEventStatus(gate, CL_COMPLETE);
  require(dlclose(library) == 0, "unload the library");
  reached.acquire();
}

} // namespace

int main(int argc, char **argv) {
  require(argc == 2, "find the argument");
  loadAndLeaveBusy(argv[1], 1000);
  loadAndLeaveBusy(argv[1], size_t{1} << 40);
}
