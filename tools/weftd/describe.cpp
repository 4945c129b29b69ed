#include "weftd/describe.h"

#include <CL/cl_ext_weft.h>

#include <sstream>

namespace weftd {
namespace {

using namespace weft::driver;

/// A device of an earlier version does not know every query. Then the value stays as it is.
class Queries {
public:
  explicit Queries(const cl::Device &device) : device_(device) {}

  template <class T> void operator()(cl_device_info name, T &value) const {
    clGetDeviceInfo(device_(), name, sizeof value, &value, nullptr);
  }

  template <class T> std::vector<T> list(cl_device_info name) const {
    size_t size = 0;
    if (clGetDeviceInfo(device_(), name, 0, nullptr, &size) != CL_SUCCESS) return {};
    std::vector<T> values(size / sizeof(T));
    clGetDeviceInfo(device_(), name, values.size() * sizeof(T), values.data(), nullptr);
    return values;
  }

  template <class T> T get(cl_device_info name) const {
    T value{};
    (*this)(name, value);
    return value;
  }

private:
  const cl::Device &device_;
};

ImageCapabilities describeImages(const Queries &ask, const cl::Context &context) {
  ImageCapabilities images;
  if (!ask.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) return images;
  auto formats = [&](cl_mem_flags flags) {
    std::vector<cl::ImageFormat> given;
    context.getSupportedImageFormats(flags, CL_MEM_OBJECT_IMAGE2D, &given);
    std::vector<PixelFormat> pixels(given.size());
    std::ranges::transform(given, pixels.begin(), [](const cl::ImageFormat &format) {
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
  images.maxArguments =
      std::min({ask.get<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS), ask.get<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS),
                ask.get<cl_uint>(CL_DEVICE_MAX_SAMPLERS)});
  return images;
}

void describeLanguage(const cl::Device &device, const Queries &ask, Capabilities &has) {
  std::istringstream names(device.getInfo<CL_DEVICE_EXTENSIONS>());
  for (std::string name; names >> name;) has.extensions.push_back({name, CL_MAKE_VERSION(1, 0, 0)});
  for (const cl_name_version &feature : ask.list<cl_name_version>(CL_DEVICE_OPENCL_C_FEATURES))
    has.languageFeatures.push_back({feature.name, feature.version});
  // Before OpenCL 3.0 these went without a name.
  for (auto [name, holds] : {std::pair{"__opencl_c_int64", true},
                             {"__opencl_c_fp64", has.offers("cl_khr_fp64")},
                             {"__opencl_c_images", !has.images.formats.empty()},
                             {"__opencl_c_3d_image_writes", has.offers("cl_khr_3d_image_writes")}})
    if (holds && !has.offers(name)) has.languageFeatures.push_back({name, CL_MAKE_VERSION(3, 0, 0)});

  // The client answers queries from one sub-group size for each kernel, which only Weft is known to keep to.
  if (has.needsSource) {
    for (auto *features : {&has.extensions, &has.languageFeatures})
      std::erase_if(*features,
                    [](const Feature &feature) { return feature.name.find("subgroup") != std::string::npos; });
    return;
  }
  ask(CL_DEVICE_MAX_NUM_SUB_GROUPS, has.maxSubGroups);
  has.subGroupSizes = ask.list<size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
}

} // namespace

Capabilities describe(const cl::Device &device, const cl::Context &context) {
  Queries ask(device);
  Capabilities has{.name = device.getInfo<CL_DEVICE_NAME>(),
                   .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
                   .vectorBytes = ask.get<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT) * 4,
                   .originAlignment = ask.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                   .nonUniformGroups = ask.get<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0,
                   .needsSource = platformName(device) != "Weft",
                   .images = describeImages(ask, context)};
  require(ask.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64 && ask.get<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) &&
              ask.get<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE),
          CL_DEVICE_NOT_FOUND, "{} is not a little-endian device with 64-bit addresses and a compiler", has.name);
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
  describeLanguage(device, ask, has);
  return has;
}

} // namespace weftd
