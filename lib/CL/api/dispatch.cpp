// The table through which the ICD loader calls Weft.
#include "CL/api/guard.h"

namespace weft {
namespace {

constexpr char deviceQueues[] = "on-device queues";
constexpr char fission[] = "cl_ext_device_fission";
constexpr char pipes[] = "pipes";
constexpr char programDestructors[] = "program destructors";
constexpr char sharing[] = "sharing with graphics APIs";

/// Fits any slot, as an entry point of a feature that no device offers. It checks the first handle and then fails.
template <const char *Feature, cl_int Code = CL_INVALID_OPERATION> struct Absent {
  template <class First> static cl_int refuse(First first) {
    auto body = [](Object &) { fail(Code, "the device does not support {}", Feature); };
    if constexpr (requires { HandleTraits<First>::invalid; })
      return guard(first, body, "an optional call");
    else
      return guard(AnyPlatform{}, body, "an optional call");
  }

  template <class Result, class First, class... Rest> static Result entry(First first, Rest... rest) {
    [[maybe_unused]] cl_int code = refuse(first);
    if constexpr (std::is_same_v<Result, cl_int>) {
      return code;
    } else {
      // A call that makes something reports through its last argument, if at all.
      auto last = std::get<sizeof...(Rest) - 1>(std::tuple(rest...));
      if constexpr (std::is_same_v<decltype(last), cl_int *>)
        if (last) *last = code;
      return Result();
    }
  }

  template <class Result, class... Arguments> using Function = Result (*)(Arguments...);
  template <class Result, class... Arguments> operator Function<Result, Arguments...>() const {
    return entry<Result, Arguments...>;
  }

  /// The slots for Windows have no type here, and no loader calls them.
  operator void *() const { return reinterpret_cast<void *>(entry<cl_int, void *>); }
};

cl_icd_dispatch tableOfVersion30() {
  return {
      .clGetPlatformIDs = clGetPlatformIDs,
      .clGetPlatformInfo = clGetPlatformInfo,
      .clGetDeviceIDs = clGetDeviceIDs,
      .clGetDeviceInfo = clGetDeviceInfo,
      .clCreateContext = clCreateContext,
      .clCreateContextFromType = clCreateContextFromType,
      .clRetainContext = clRetainContext,
      .clReleaseContext = clReleaseContext,
      .clGetContextInfo = clGetContextInfo,
      .clCreateCommandQueue = clCreateCommandQueue,
      .clRetainCommandQueue = clRetainCommandQueue,
      .clReleaseCommandQueue = clReleaseCommandQueue,
      .clGetCommandQueueInfo = clGetCommandQueueInfo,
      .clSetCommandQueueProperty = clSetCommandQueueProperty,
      .clCreateBuffer = clCreateBuffer,
      .clCreateImage2D = clCreateImage2D,
      .clCreateImage3D = clCreateImage3D,
      .clRetainMemObject = clRetainMemObject,
      .clReleaseMemObject = clReleaseMemObject,
      .clGetSupportedImageFormats = clGetSupportedImageFormats,
      .clGetMemObjectInfo = clGetMemObjectInfo,
      .clGetImageInfo = clGetImageInfo,
      .clCreateSampler = clCreateSampler,
      .clRetainSampler = clRetainSampler,
      .clReleaseSampler = clReleaseSampler,
      .clGetSamplerInfo = clGetSamplerInfo,
      .clCreateProgramWithSource = clCreateProgramWithSource,
      .clCreateProgramWithBinary = clCreateProgramWithBinary,
      .clRetainProgram = clRetainProgram,
      .clReleaseProgram = clReleaseProgram,
      .clBuildProgram = clBuildProgram,
      .clUnloadCompiler = clUnloadCompiler,
      .clGetProgramInfo = clGetProgramInfo,
      .clGetProgramBuildInfo = clGetProgramBuildInfo,
      .clCreateKernel = clCreateKernel,
      .clCreateKernelsInProgram = clCreateKernelsInProgram,
      .clRetainKernel = clRetainKernel,
      .clReleaseKernel = clReleaseKernel,
      .clSetKernelArg = clSetKernelArg,
      .clGetKernelInfo = clGetKernelInfo,
      .clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo,
      .clWaitForEvents = clWaitForEvents,
      .clGetEventInfo = clGetEventInfo,
      .clRetainEvent = clRetainEvent,
      .clReleaseEvent = clReleaseEvent,
      .clGetEventProfilingInfo = clGetEventProfilingInfo,
      .clFlush = clFlush,
      .clFinish = clFinish,
      .clEnqueueReadBuffer = clEnqueueReadBuffer,
      .clEnqueueWriteBuffer = clEnqueueWriteBuffer,
      .clEnqueueCopyBuffer = clEnqueueCopyBuffer,
      .clEnqueueReadImage = clEnqueueReadImage,
      .clEnqueueWriteImage = clEnqueueWriteImage,
      .clEnqueueCopyImage = clEnqueueCopyImage,
      .clEnqueueCopyImageToBuffer = clEnqueueCopyImageToBuffer,
      .clEnqueueCopyBufferToImage = clEnqueueCopyBufferToImage,
      .clEnqueueMapBuffer = clEnqueueMapBuffer,
      .clEnqueueMapImage = clEnqueueMapImage,
      .clEnqueueUnmapMemObject = clEnqueueUnmapMemObject,
      .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel,
      .clEnqueueTask = clEnqueueTask,
      .clEnqueueNativeKernel = clEnqueueNativeKernel,
      .clEnqueueMarker = clEnqueueMarker,
      .clEnqueueWaitForEvents = clEnqueueWaitForEvents,
      .clEnqueueBarrier = clEnqueueBarrier,
      .clGetExtensionFunctionAddress = clGetExtensionFunctionAddress,
      .clCreateFromGLBuffer = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clCreateFromGLTexture2D = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clCreateFromGLTexture3D = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clCreateFromGLRenderbuffer = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clGetGLObjectInfo = Absent<sharing, CL_INVALID_GL_OBJECT>(),
      .clGetGLTextureInfo = Absent<sharing, CL_INVALID_GL_OBJECT>(),
      .clEnqueueAcquireGLObjects = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clEnqueueReleaseGLObjects = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clGetGLContextInfoKHR = Absent<sharing>(),
      .clGetDeviceIDsFromD3D10KHR = Absent<sharing>(),
      .clCreateFromD3D10BufferKHR = Absent<sharing>(),
      .clCreateFromD3D10Texture2DKHR = Absent<sharing>(),
      .clCreateFromD3D10Texture3DKHR = Absent<sharing>(),
      .clEnqueueAcquireD3D10ObjectsKHR = Absent<sharing>(),
      .clEnqueueReleaseD3D10ObjectsKHR = Absent<sharing>(),
      .clSetEventCallback = clSetEventCallback,
      .clCreateSubBuffer = clCreateSubBuffer,
      .clSetMemObjectDestructorCallback = clSetMemObjectDestructorCallback,
      .clCreateUserEvent = clCreateUserEvent,
      .clSetUserEventStatus = clSetUserEventStatus,
      .clEnqueueReadBufferRect = clEnqueueReadBufferRect,
      .clEnqueueWriteBufferRect = clEnqueueWriteBufferRect,
      .clEnqueueCopyBufferRect = clEnqueueCopyBufferRect,
      .clCreateSubDevicesEXT = Absent<fission, CL_INVALID_VALUE>(),
      .clRetainDeviceEXT = clRetainDevice,
      .clReleaseDeviceEXT = clReleaseDevice,
      .clCreateEventFromGLsyncKHR = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clCreateSubDevices = clCreateSubDevices,
      .clRetainDevice = clRetainDevice,
      .clReleaseDevice = clReleaseDevice,
      .clCreateImage = clCreateImage,
      .clCreateProgramWithBuiltInKernels = clCreateProgramWithBuiltInKernels,
      .clCompileProgram = clCompileProgram,
      .clLinkProgram = clLinkProgram,
      .clUnloadPlatformCompiler = clUnloadPlatformCompiler,
      .clGetKernelArgInfo = clGetKernelArgInfo,
      .clEnqueueFillBuffer = clEnqueueFillBuffer,
      .clEnqueueFillImage = clEnqueueFillImage,
      .clEnqueueMigrateMemObjects = clEnqueueMigrateMemObjects,
      .clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList,
      .clEnqueueBarrierWithWaitList = clEnqueueBarrierWithWaitList,
      .clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform,
      .clCreateFromGLTexture = Absent<sharing, CL_INVALID_CONTEXT>(),
      .clGetDeviceIDsFromD3D11KHR = Absent<sharing>(),
      .clCreateFromD3D11BufferKHR = Absent<sharing>(),
      .clCreateFromD3D11Texture2DKHR = Absent<sharing>(),
      .clCreateFromD3D11Texture3DKHR = Absent<sharing>(),
      .clCreateFromDX9MediaSurfaceKHR = Absent<sharing>(),
      .clEnqueueAcquireD3D11ObjectsKHR = Absent<sharing>(),
      .clEnqueueReleaseD3D11ObjectsKHR = Absent<sharing>(),
      .clGetDeviceIDsFromDX9MediaAdapterKHR = Absent<sharing>(),
      .clEnqueueAcquireDX9MediaSurfacesKHR = Absent<sharing>(),
      .clEnqueueReleaseDX9MediaSurfacesKHR = Absent<sharing>(),
      .clCreateFromEGLImageKHR = Absent<sharing>(),
      .clEnqueueAcquireEGLObjectsKHR = Absent<sharing>(),
      .clEnqueueReleaseEGLObjectsKHR = Absent<sharing>(),
      .clCreateEventFromEGLSyncKHR = Absent<sharing>(),
      .clCreateCommandQueueWithProperties = clCreateCommandQueueWithProperties,
      .clCreatePipe = Absent<pipes>(),
      .clGetPipeInfo = Absent<pipes, CL_INVALID_MEM_OBJECT>(),
      .clSVMAlloc = clSVMAlloc,
      .clSVMFree = clSVMFree,
      .clEnqueueSVMFree = clEnqueueSVMFree,
      .clEnqueueSVMMemcpy = clEnqueueSVMMemcpy,
      .clEnqueueSVMMemFill = clEnqueueSVMMemFill,
      .clEnqueueSVMMap = clEnqueueSVMMap,
      .clEnqueueSVMUnmap = clEnqueueSVMUnmap,
      .clCreateSamplerWithProperties = clCreateSamplerWithProperties,
      .clSetKernelArgSVMPointer = clSetKernelArgSVMPointer,
      .clSetKernelExecInfo = clSetKernelExecInfo,
      .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
      .clCloneKernel = clCloneKernel,
      .clCreateProgramWithIL = clCreateProgramWithIL,
      .clEnqueueSVMMigrateMem = clEnqueueSVMMigrateMem,
      .clGetDeviceAndHostTimer = clGetDeviceAndHostTimer,
      .clGetHostTimer = clGetHostTimer,
      .clGetKernelSubGroupInfo = clGetKernelSubGroupInfo,
      .clSetDefaultDeviceCommandQueue = Absent<deviceQueues>(),
      .clSetProgramReleaseCallback = Absent<programDestructors>(),
      .clSetProgramSpecializationConstant = clSetProgramSpecializationConstant,
      .clCreateBufferWithProperties = clCreateBufferWithProperties,
      .clCreateImageWithProperties = clCreateImageWithProperties,
      .clSetContextDestructorCallback = clSetContextDestructorCallback,
  };
}

struct ExtendedTable : cl_icd_dispatch {
  void *clGetKernelSuggestedLocalWorkSize;
};

/// Headers from before OpenCL 3.1 lack the last slot.
template <class Table>
using WholeTable = std::conditional_t<requires { &Table::clGetKernelSuggestedLocalWorkSize; }, Table, ExtendedTable>;

} // namespace

const cl_icd_dispatch &dispatchTable() {
  static const auto table = [] {
    WholeTable<cl_icd_dispatch> whole{tableOfVersion30()};
    whole.clGetKernelSuggestedLocalWorkSize = reinterpret_cast<void *>(clGetKernelSuggestedLocalWorkSizeKHR);
    return whole;
  }();
  return table;
}

} // namespace weft
