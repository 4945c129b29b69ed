#include "devices/proxy/describe.h"

#include "binary/language.h"
#include "devices/common/kernel_library.h"

#include <CL/cl_ext.h>

#include <sstream>

namespace weft::proxy {
namespace {

using driver::Capabilities;

/// Extensions that add nothing but device queries, or hints that any front end may skip.
struct PassedExtension {
  const char *name;
  cl_device_info firstQuery = 1, lastQuery = 0;
};

constexpr std::array passedExtensions{
    PassedExtension{"cl_amd_device_attribute_query", 0x4030, 0x404C},
    PassedExtension{"cl_intel_device_attribute_query", CL_DEVICE_IP_VERSION_INTEL,
                    CL_DEVICE_FEATURE_CAPABILITIES_INTEL},
    PassedExtension{"cl_intel_vec_len_hint"},
    PassedExtension{"cl_khr_device_uuid"},
    PassedExtension{"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR},
    PassedExtension{nvidiaOptionsExtension},
    PassedExtension{"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x400A},
    PassedExtension{"cl_nv_pragma_unroll"}};

/// A device of an earlier version does not know every query. Then the value stays as it is.
class Queries {
public:
  explicit Queries(const Vendor &vendor) : vendor_(vendor) {}

  template <class T> void operator()(cl_device_info name, T &value) const {
    vendor_.api.clGetDeviceInfo(vendor_.device, name, sizeof value, &value, nullptr);
  }

  template <class T> std::vector<T> list(cl_device_info name) const {
    return queryList<T>(vendor_.api.clGetDeviceInfo, vendor_.device, name);
  }

  std::string text(cl_device_info name) const { return queryText(vendor_.api.clGetDeviceInfo, vendor_.device, name); }

  template <class T> T get(cl_device_info name) const {
    T value{};
    (*this)(name, value);
    return value;
  }

private:
  const Vendor &vendor_;
};

driver::ImageCapabilities describeImages(const Queries &ask, const Vendor &vendor) {
  using driver::PixelFormat;
  driver::ImageCapabilities images;
  if (!ask.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) return images;
  auto formats = [&](cl_mem_flags flags) {
    cl_uint count = 0;
    vendor.api.clGetSupportedImageFormats(vendor.context, flags, CL_MEM_OBJECT_IMAGE2D, 0, nullptr, &count);
    std::vector<cl_image_format> given(count);
    vendor.api.clGetSupportedImageFormats(vendor.context, flags, CL_MEM_OBJECT_IMAGE2D, count, given.data(), nullptr);
    std::vector<PixelFormat> pixels(given.size());
    std::ranges::transform(given, pixels.begin(), [](const cl_image_format &format) {
      return PixelFormat{format.image_channel_order, format.image_channel_data_type};
    });
    return pixels;
  };
  std::vector<PixelFormat> writable = formats(CL_MEM_READ_WRITE);
  for (PixelFormat pixel : formats(CL_MEM_READ_ONLY))
    images.formats.push_back({pixel, std::ranges::count(writable, pixel) > 0});
  auto least = [&](std::initializer_list<cl_device_info> names) {
    return ask.get<size_t>(std::ranges::min(names, {}, [&](cl_device_info name) { return ask.get<size_t>(name); }));
  };
  images.maxSide2D = least({CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT});
  images.maxSide3D = least({CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH});
  ask(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, images.maxLayers);
  ask(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, images.maxBufferPixels);
  ask(CL_DEVICE_MAX_READ_IMAGE_ARGS, images.maxRead);
  ask(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, images.maxWritten);
  ask(CL_DEVICE_MAX_SAMPLERS, images.maxSamplers);
  return images;
}

void describeLanguage(const Queries &ask, Capabilities &has) {
  std::istringstream names(ask.text(CL_DEVICE_EXTENSIONS));
  for (std::string name; names >> name;) has.extensions.push_back({name, CL_MAKE_VERSION(1, 0, 0)});
  for (const cl_name_version &feature : ask.list<cl_name_version>(CL_DEVICE_OPENCL_C_FEATURES))
    has.languageFeatures.push_back({feature.name, feature.version});
  // Before OpenCL 3.0 these went without a name.
  for (auto [name, holds] : {std::pair{"__opencl_c_int64", true},
                             {"__opencl_c_fp64", has.offers("cl_khr_fp64")},
                             {"__opencl_c_images", !has.images.formats.empty()},
                             {"__opencl_c_3d_image_writes", has.offers("cl_khr_3d_image_writes")}})
    if (holds && !has.offers(name)) has.languageFeatures.push_back({name, CL_MAKE_VERSION(3, 0, 0)});
  ask(CL_DEVICE_MAX_NUM_SUB_GROUPS, has.maxSubGroups);
  // Before OpenCL 2.1, sub-groups came without that query.
  if (!has.maxSubGroups && (has.offers("cl_khr_subgroups") || has.offers("cl_intel_subgroups")))
    has.maxSubGroups = has.maxGroupSize;
  has.subGroupSizes = ask.list<size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  std::erase(has.subGroupSizes, 0);
}

/// Programs pass through Weft's front end and images through its core, so the device offers what both sides have.
void keepWhatWeftKnows(const Queries &ask, Capabilities &has) {
  Capabilities own;
  driver::describeKernelLibrary(own);
  for (const auto &[name, firstQuery, lastQuery] : passedExtensions) {
    if (!has.offers(name)) continue;
    own.extensions.push_back({name, CL_MAKE_VERSION(1, 0, 0)});
    for (cl_device_info query = firstQuery; query <= lastQuery; ++query)
      if (std::vector<char> bytes = ask.list<char>(query); !bytes.empty())
        has.vendorQueries[query].assign(bytes.begin(), bytes.end());
  }
  for (auto *features : {&own.extensions, &own.languageFeatures})
    std::erase_if(*features, [&](const driver::Feature &feature) { return !has.offers(feature.name); });
  if (has.offers(nvidiaOptionsExtension)) own.extensions.push_back({inlinePtxExtension, CL_MAKE_VERSION(1, 0, 0)});
  has.extensions = own.extensions;
  has.languageFeatures = own.languageFeatures;
  std::erase_if(has.images.formats, [&](const driver::ImageFormat &format) {
    return !own.images.find(CL_MEM_OBJECT_IMAGE2D, format.pixel);
  });
  if (!has.images.formats.empty()) has.images.maxSlicePixels = own.images.maxSlicePixels;
  if (!has.offers("cl_khr_fp16")) has.halfPrecision = 0;
  has.originAlignment = std::max(has.originAlignment, own.originAlignment);
  has.deviceAddresses = has.sharedVirtualMemory != 0;
  // Core lets the host use shared memory without telling the driver, which coarse-grained memory does not allow.
  if (!(has.sharedVirtualMemory & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)) has.sharedVirtualMemory = 0;
}

} // namespace

Capabilities describe(const Vendor &vendor) {
  Queries ask(vendor);
  Capabilities has{.name = ask.text(CL_DEVICE_NAME),
                   .vendor = ask.text(CL_DEVICE_VENDOR),
                   .vectors = {ask.get<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT) * 4},
                   .originAlignment = ask.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                   .nonUniformGroups = ask.get<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0,
                   .nativeKernels = true,
                   .needsSource = true,
                   .images = describeImages(ask, vendor)};
  require(ask.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64 && ask.get<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) &&
              ask.get<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) && ask.text(CL_DEVICE_VERSION) >= "OpenCL 1.2",
          CL_DEVICE_NOT_FOUND, "{} is not a little-endian device of OpenCL 1.2 with 64-bit addresses and a compiler",
          has.name);
  ask(CL_DEVICE_UUID_KHR, has.uuid);
  ask(CL_DEVICE_TYPE, has.type);
  has.type &= ~CL_DEVICE_TYPE_DEFAULT;
  ask(CL_DEVICE_VENDOR_ID, has.vendorId);
  ask(CL_DEVICE_MAX_COMPUTE_UNITS, has.computeUnits);
  ask(CL_DEVICE_MAX_CLOCK_FREQUENCY, has.megahertz);
  ask(CL_DEVICE_SVM_CAPABILITIES, has.sharedVirtualMemory);
  ask(CL_DEVICE_GLOBAL_MEM_SIZE, has.globalBytes);
  ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE, has.maxAllocationBytes);
  ask(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, has.cacheBytes);
  ask(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, has.cacheLineBytes);
  ask(CL_DEVICE_LOCAL_MEM_SIZE, has.localBytes);
  ask(CL_DEVICE_LOCAL_MEM_TYPE, has.localMemoryType);
  ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, has.maxConstantBytes);
  ask(CL_DEVICE_MAX_CONSTANT_ARGS, has.maxConstantArguments);
  ask(CL_DEVICE_MAX_PARAMETER_SIZE, has.maxArgumentBytes);
  ask(CL_DEVICE_PRINTF_BUFFER_SIZE, has.printBytes);
  ask(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, has.maxVariableBytes);
  ask(CL_DEVICE_MAX_WORK_GROUP_SIZE, has.maxGroupSize);
  ask(CL_DEVICE_MAX_WORK_ITEM_SIZES, has.maxGroupExtent);
  has.preferredGroupMultiple = std::max<size_t>(ask.get<size_t>(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 1);
  ask(CL_DEVICE_HALF_FP_CONFIG, has.halfPrecision);
  ask(CL_DEVICE_SINGLE_FP_CONFIG, has.singlePrecision);
  ask(CL_DEVICE_DOUBLE_FP_CONFIG, has.doublePrecision);
  ask(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, has.atomics);
  ask(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, has.fences);
  describeLanguage(ask, has);
  keepWhatWeftKnows(ask, has);
  return has;
}

} // namespace weft::proxy
