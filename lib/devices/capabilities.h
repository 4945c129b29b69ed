#pragma once

#include "devices/image_layout.h"
#include "support/processor/processor.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace weft::driver {

/// An extension, or an optional feature of OpenCL C. Each is also a macro in kernels.
struct Feature {
  std::string name;
  cl_version version;
};

/// Extensions which say that the built-in matrix product of that type runs on tensor cores.
inline constexpr const char *halfTensorCores = "cl_weft_tensor_cores_fp16";
inline constexpr const char *bfloatTensorCores = "cl_weft_tensor_cores_bf16";
/// For `float`, where the caller allows the error. Such a GPU also copies to local memory asynchronously.
inline constexpr const char *tf32TensorCores = "cl_weft_tensor_cores_tf32";
/// Products of 16-bit types use `wgmma`, which only compute capability 9.0 has.
inline constexpr const char *warpgroupTensorCores = "cl_weft_tensor_cores_warpgroup";

/// Of each device that has pipes.
inline constexpr struct {
  cl_uint arguments = 64, reservations = 1 << 20, packetBytes = 64 << 10;
} pipeLimits;

/// Of each device that has device-side enqueue. The events are counted for each launch from the host.
inline constexpr struct {
  cl_uint queues = 16, events = 1 << 20, preferredQueueBytes = 16 << 20, maxQueueBytes = 64 << 20;
} enqueueLimits;

/// A pixel format that kernels can read.
struct ImageFormat {
  PixelFormat pixel;
  bool isWritable = true; ///< Kernels can write it as well, also through a `read_write` argument.
};

/// All zero for a device without images.
struct ImageCapabilities {
  std::vector<ImageFormat> formats; ///< For every type of image, except that CL_DEPTH is for 2-D images and arrays.
  size_t maxSide2D = 0;             ///< Also the width of a 1-D image.
  size_t maxSide3D = 0;
  size_t maxLayers = 0;
  size_t maxBufferPixels = 0;
  /// In a slice or layer, with the padding after each row.
  uint64_t maxSlicePixels = 0;
  /// Among the arguments of a kernel. Images that are read and written count as written.
  cl_uint maxRead = 0, maxWritten = 0, maxSamplers = 0;

  /// Null if the device has no such images.
  const ImageFormat *find(cl_mem_object_type type, PixelFormat pixel) const {
    if (pixel.order == CL_DEPTH && type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE2D_ARRAY) return nullptr;
    auto found = std::ranges::find(formats, pixel, &ImageFormat::pixel);
    return found == formats.end() ? nullptr : &*found;
  }

  /// As `ImageLayout::size` counts.
  Extent maxSize(cl_mem_object_type type) const {
    if (type == CL_MEM_OBJECT_IMAGE3D) return {maxSide3D, maxSide3D, maxSide3D};
    return {type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? maxBufferPixels : maxSide2D, maxSide2D, maxLayers};
  }
};

/// What a device makes of one kernel.
struct KernelShape {
  size_t maxGroupSize = SIZE_MAX; ///< The device's own limit holds too.
  uint32_t subGroupSize = 0; ///< Of each sub-group but a work-group's last. Zero if only a vendor's driver knows it.
};

/// What a device offers. Its queries, its extension string, the limits that calls are checked against and the
/// compiler's macros all come from here.
struct Capabilities {
  cl_device_type type = 0;
  std::string name;
  std::string vendor;
  cl_uint vendorId = 0;
  std::array<uint8_t, 16> uuid{};                      ///< Only with cl_khr_device_uuid.
  std::map<cl_device_info, std::string> vendorQueries; ///< The bytes that answer those of the vendor's extensions.
  cl_uint computeUnits = 0;
  cl_uint maxSubDevices = 0;
  cl_uint megahertz = 0;
  processor::Vectors vectors; ///< Only a CPU whose kernels Weft compiles has more than the bytes.

  /// The device works on the host's copy of each buffer, and so needs no `Memory` of its own.
  bool sharesHostMemory = false;
  cl_device_svm_capabilities sharedVirtualMemory = 0;
  /// The device has its own copy of that memory, at the same addresses. Otherwise the host can read and write it
  /// whenever no command does, mapped or not.
  bool copiesSharedMemory = false;
  bool deviceAddresses = true;   ///< See `allocateAddressed`.
  cl_uint originAlignment = 128; ///< Of a sub-buffer, in bytes.
  cl_ulong globalBytes = 0;
  cl_ulong maxAllocationBytes = 0;
  cl_ulong cacheBytes = 0;
  cl_uint cacheLineBytes = 0;
  cl_ulong localBytes = 0;
  cl_device_local_mem_type localMemoryType = CL_GLOBAL;
  cl_ulong maxConstantBytes = 0;
  cl_uint maxConstantArguments = 0;
  size_t maxArgumentBytes = 0;
  size_t printBytes = 0;
  size_t maxVariableBytes = 0; ///< Of one program-scope variable.

  size_t maxGroupSize = 0;
  Extent maxGroupExtent{};
  size_t preferredGroupMultiple = 0;
  bool nonUniformGroups = false;
  bool nativeKernels = false;
  bool checksKernels = false;        ///< Checked mode, which wants debug information and `Launch::sharedBlocks`.
  bool refusesCode = false;          ///< Some valid kernels fail to build, and the message needs their line numbers.
  bool survivesFork = false;         ///< If not, core calls nothing of the device in a forked child.
  bool needsSource = false;          ///< Modules must be compiled with `CompileRequest::keepsSource`.
  cl_uint maxSubGroups = 0;          ///< In a work-group.
  std::vector<size_t> subGroupSizes; ///< Those that a kernel may require.

  cl_device_fp_config halfPrecision = 0;
  cl_device_fp_config singlePrecision = 0;
  cl_device_fp_config doublePrecision = 0;
  cl_device_atomic_capabilities atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  cl_device_atomic_capabilities fences = atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;

  ImageCapabilities images;

  std::vector<Feature> extensions;
  std::vector<Feature> languageFeatures; ///< The `__opencl_c_*` names.

  bool offers(std::string_view feature) const {
    return std::ranges::count(extensions, feature, &Feature::name) ||
           std::ranges::count(languageFeatures, feature, &Feature::name);
  }
  void setPciAddress(const cl_device_pci_bus_info_khr &address) {
    vendorQueries[CL_DEVICE_PCI_BUS_INFO_KHR].assign(reinterpret_cast<const char *>(&address), sizeof address);
    extensions.push_back({"cl_khr_pci_bus_info", CL_MAKE_VERSION(1, 0, 0)});
  }

  bool hasPipes() const { return offers("__opencl_c_pipes"); }
  bool hasDeviceQueues() const { return offers("__opencl_c_device_enqueue"); }
};

} // namespace weft::driver
