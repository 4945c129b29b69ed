// The table through which the ICD loader calls Weft.
#include "CL/api/guard.h"

namespace weft {
namespace {

constexpr char fission[] = "cl_ext_device_fission";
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

struct ExtendedTable : cl_icd_dispatch {
  void *clGetKernelSuggestedLocalWorkSize;
};

/// Headers from before OpenCL 3.1 lack the last slot.
template <class Table>
using WholeTable = std::conditional_t<requires { &Table::clGetKernelSuggestedLocalWorkSize; }, Table, ExtendedTable>;

/// It is never destroyed.
struct EntryPoints {
  static EntryPoints &instance() {
    static EntryPoints &only = *new EntryPoints;
    return only;
  }

  EntryPoints() {
#define WEFT_ENTRY(name, ...) byName[#name] = reinterpret_cast<void *>(table.name = __VA_ARGS__)
#define WEFT_OWN(name) WEFT_ENTRY(name, name)
    WEFT_OWN(clGetPlatformIDs);
    WEFT_OWN(clGetPlatformInfo);
    WEFT_OWN(clGetDeviceIDs);
    WEFT_OWN(clGetDeviceInfo);
    WEFT_OWN(clCreateContext);
    WEFT_OWN(clCreateContextFromType);
    WEFT_OWN(clRetainContext);
    WEFT_OWN(clReleaseContext);
    WEFT_OWN(clGetContextInfo);
    WEFT_OWN(clCreateCommandQueue);
    WEFT_OWN(clRetainCommandQueue);
    WEFT_OWN(clReleaseCommandQueue);
    WEFT_OWN(clGetCommandQueueInfo);
    WEFT_OWN(clSetCommandQueueProperty);
    WEFT_OWN(clCreateBuffer);
    WEFT_OWN(clCreateImage2D);
    WEFT_OWN(clCreateImage3D);
    WEFT_OWN(clRetainMemObject);
    WEFT_OWN(clReleaseMemObject);
    WEFT_OWN(clGetSupportedImageFormats);
    WEFT_OWN(clGetMemObjectInfo);
    WEFT_OWN(clGetImageInfo);
    WEFT_OWN(clCreateSampler);
    WEFT_OWN(clRetainSampler);
    WEFT_OWN(clReleaseSampler);
    WEFT_OWN(clGetSamplerInfo);
    WEFT_OWN(clCreateProgramWithSource);
    WEFT_OWN(clCreateProgramWithBinary);
    WEFT_OWN(clRetainProgram);
    WEFT_OWN(clReleaseProgram);
    WEFT_OWN(clBuildProgram);
    WEFT_OWN(clUnloadCompiler);
    WEFT_OWN(clGetProgramInfo);
    WEFT_OWN(clGetProgramBuildInfo);
    WEFT_OWN(clCreateKernel);
    WEFT_OWN(clCreateKernelsInProgram);
    WEFT_OWN(clRetainKernel);
    WEFT_OWN(clReleaseKernel);
    WEFT_OWN(clSetKernelArg);
    WEFT_OWN(clGetKernelInfo);
    WEFT_OWN(clGetKernelWorkGroupInfo);
    WEFT_OWN(clWaitForEvents);
    WEFT_OWN(clGetEventInfo);
    WEFT_OWN(clRetainEvent);
    WEFT_OWN(clReleaseEvent);
    WEFT_OWN(clGetEventProfilingInfo);
    WEFT_OWN(clFlush);
    WEFT_OWN(clFinish);
    WEFT_OWN(clEnqueueReadBuffer);
    WEFT_OWN(clEnqueueWriteBuffer);
    WEFT_OWN(clEnqueueCopyBuffer);
    WEFT_OWN(clEnqueueReadImage);
    WEFT_OWN(clEnqueueWriteImage);
    WEFT_OWN(clEnqueueCopyImage);
    WEFT_OWN(clEnqueueCopyImageToBuffer);
    WEFT_OWN(clEnqueueCopyBufferToImage);
    WEFT_OWN(clEnqueueMapBuffer);
    WEFT_OWN(clEnqueueMapImage);
    WEFT_OWN(clEnqueueUnmapMemObject);
    WEFT_OWN(clEnqueueNDRangeKernel);
    WEFT_OWN(clEnqueueTask);
    WEFT_OWN(clEnqueueNativeKernel);
    WEFT_OWN(clEnqueueMarker);
    WEFT_OWN(clEnqueueWaitForEvents);
    WEFT_OWN(clEnqueueBarrier);
    WEFT_OWN(clGetExtensionFunctionAddress);
    WEFT_ENTRY(clCreateFromGLBuffer, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clCreateFromGLTexture2D, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clCreateFromGLTexture3D, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clCreateFromGLRenderbuffer, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clGetGLObjectInfo, Absent<sharing, CL_INVALID_GL_OBJECT>());
    WEFT_ENTRY(clGetGLTextureInfo, Absent<sharing, CL_INVALID_GL_OBJECT>());
    WEFT_ENTRY(clEnqueueAcquireGLObjects, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clEnqueueReleaseGLObjects, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clGetGLContextInfoKHR, Absent<sharing>());
    WEFT_ENTRY(clGetDeviceIDsFromD3D10KHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D10BufferKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D10Texture2DKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D10Texture3DKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueAcquireD3D10ObjectsKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueReleaseD3D10ObjectsKHR, Absent<sharing>());
    WEFT_OWN(clSetEventCallback);
    WEFT_OWN(clCreateSubBuffer);
    WEFT_OWN(clSetMemObjectDestructorCallback);
    WEFT_OWN(clCreateUserEvent);
    WEFT_OWN(clSetUserEventStatus);
    WEFT_OWN(clEnqueueReadBufferRect);
    WEFT_OWN(clEnqueueWriteBufferRect);
    WEFT_OWN(clEnqueueCopyBufferRect);
    WEFT_ENTRY(clCreateSubDevicesEXT, Absent<fission, CL_INVALID_VALUE>());
    WEFT_ENTRY(clRetainDeviceEXT, clRetainDevice);
    WEFT_ENTRY(clReleaseDeviceEXT, clReleaseDevice);
    WEFT_ENTRY(clCreateEventFromGLsyncKHR, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_OWN(clCreateSubDevices);
    WEFT_OWN(clRetainDevice);
    WEFT_OWN(clReleaseDevice);
    WEFT_OWN(clCreateImage);
    WEFT_OWN(clCreateProgramWithBuiltInKernels);
    WEFT_OWN(clCompileProgram);
    WEFT_OWN(clLinkProgram);
    WEFT_OWN(clUnloadPlatformCompiler);
    WEFT_OWN(clGetKernelArgInfo);
    WEFT_OWN(clEnqueueFillBuffer);
    WEFT_OWN(clEnqueueFillImage);
    WEFT_OWN(clEnqueueMigrateMemObjects);
    WEFT_OWN(clEnqueueMarkerWithWaitList);
    WEFT_OWN(clEnqueueBarrierWithWaitList);
    WEFT_OWN(clGetExtensionFunctionAddressForPlatform);
    WEFT_ENTRY(clCreateFromGLTexture, Absent<sharing, CL_INVALID_CONTEXT>());
    WEFT_ENTRY(clGetDeviceIDsFromD3D11KHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D11BufferKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D11Texture2DKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromD3D11Texture3DKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromDX9MediaSurfaceKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueAcquireD3D11ObjectsKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueReleaseD3D11ObjectsKHR, Absent<sharing>());
    WEFT_ENTRY(clGetDeviceIDsFromDX9MediaAdapterKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueAcquireDX9MediaSurfacesKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueReleaseDX9MediaSurfacesKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateFromEGLImageKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueAcquireEGLObjectsKHR, Absent<sharing>());
    WEFT_ENTRY(clEnqueueReleaseEGLObjectsKHR, Absent<sharing>());
    WEFT_ENTRY(clCreateEventFromEGLSyncKHR, Absent<sharing>());
    WEFT_OWN(clCreateCommandQueueWithProperties);
    WEFT_OWN(clCreatePipe);
    WEFT_OWN(clGetPipeInfo);
    WEFT_OWN(clSVMAlloc);
    WEFT_OWN(clSVMFree);
    WEFT_OWN(clEnqueueSVMFree);
    WEFT_OWN(clEnqueueSVMMemcpy);
    WEFT_OWN(clEnqueueSVMMemFill);
    WEFT_OWN(clEnqueueSVMMap);
    WEFT_OWN(clEnqueueSVMUnmap);
    WEFT_OWN(clCreateSamplerWithProperties);
    WEFT_OWN(clSetKernelArgSVMPointer);
    WEFT_OWN(clSetKernelExecInfo);
    WEFT_ENTRY(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo);
    WEFT_OWN(clCloneKernel);
    WEFT_OWN(clCreateProgramWithIL);
    WEFT_OWN(clEnqueueSVMMigrateMem);
    WEFT_OWN(clGetDeviceAndHostTimer);
    WEFT_OWN(clGetHostTimer);
    WEFT_OWN(clGetKernelSubGroupInfo);
    WEFT_OWN(clSetDefaultDeviceCommandQueue);
    WEFT_ENTRY(clSetProgramReleaseCallback, Absent<programDestructors>());
    WEFT_OWN(clSetProgramSpecializationConstant);
    WEFT_OWN(clCreateBufferWithProperties);
    WEFT_OWN(clCreateImageWithProperties);
    WEFT_OWN(clSetContextDestructorCallback);
    WEFT_ENTRY(clGetKernelSuggestedLocalWorkSize, reinterpret_cast<void *>(clGetKernelSuggestedLocalWorkSizeKHR));
#undef WEFT_OWN
#undef WEFT_ENTRY
    // No loader calls these two slots. With this tag in both, one for cl_khr_icd 2.0 builds a table of its own.
    constexpr uintptr_t tag = 0x4F50454E434C3331;
    table.clGetPlatformIDs = std::bit_cast<decltype(table.clGetPlatformIDs)>(tag);
    table.clUnloadCompiler = std::bit_cast<decltype(table.clUnloadCompiler)>(tag);
  }

  WholeTable<cl_icd_dispatch> table{};
  std::map<std::string_view, void *> byName;
  std::atomic<bool> hasLoader = false;
};

} // namespace

const cl_icd_dispatch &dispatchTable() { return EntryPoints::instance().table; }

void *extension::clIcdGetFunctionAddressForPlatformKHR(cl_platform_id handle, const char *name) {
  return guard(handle, nullptr, [&](Platform &) {
    const auto &byName = EntryPoints::instance().byName;
    const auto found = byName.find(name ? name : "");
    return found == byName.end() ? clGetExtensionFunctionAddress(name) : found->second;
  });
}

cl_int extension::clIcdSetPlatformDispatchDataKHR(cl_platform_id handle, void *data) {
  return guard(handle, [&](Platform &) {
    EntryPoints &entries = EntryPoints::instance();
    if (!entries.hasLoader.exchange(true)) return Object::setDispatchData(data);
    // A handle has room for one loader's data, and Python packages each bring a loader. Without the tag, they all call
    // through Weft's table.
    entries.table.clGetPlatformIDs = clGetPlatformIDs;
    entries.table.clUnloadCompiler = clUnloadCompiler;
  });
}

} // namespace weft
