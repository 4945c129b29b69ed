#include "devices/common/kernel_library.h"

#include "binary/language.h"

#include <bit>

namespace weft::driver {
namespace {

std::vector<ImageFormat> formats() {
  std::vector<ImageFormat> all;
  auto add = [&](std::initializer_list<cl_channel_order> orders, std::initializer_list<cl_channel_type> types) {
    for (cl_channel_order order : orders)
      for (cl_channel_type type : types) all.push_back({{order, type}});
  };
  add({CL_R, CL_A, CL_RG, CL_RA, CL_RGBA},
      {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32,
       CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT});
  add({CL_BGRA, CL_ARGB}, {CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
  add({CL_INTENSITY, CL_LUMINANCE},
      {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT});
  add({CL_DEPTH}, {CL_UNORM_INT16, CL_FLOAT});
  all.push_back({.pixel = {CL_sRGBA, CL_UNORM_INT8}, .isWritable = false});
  return all;
}

} // namespace

void describeKernelLibrary(Capabilities &capabilities) {
  Language language = capabilities.type == CL_DEVICE_TYPE_CPU ? cpuLanguage() : kernelLanguage();
  for (std::string &name : language.features) {
    bool isFeature = name.starts_with("__opencl_c_");
    cl_version major = isFeature ? 3 : name == "cl_khr_integer_dot_product" ? 2 : 1;
    cl_version minor = name == "cl_intel_subgroups_short" ? 1 : 0;
    (isFeature ? capabilities.languageFeatures : capabilities.extensions)
        .push_back({std::move(name), CL_MAKE_VERSION(major, minor, 0)});
  }
  constexpr cl_device_fp_config ieee754 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
  capabilities.halfPrecision = ieee754;
  capabilities.singlePrecision = ieee754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  // OpenCL 1.x demands these of `double`. Kernels reach them only through conversions.
  capabilities.doublePrecision = ieee754 | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
  capabilities.atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                         CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                         CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  capabilities.fences = capabilities.atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
  capabilities.images = {.formats = formats(),
                         .maxSide2D = 16384,
                         .maxSide3D = 2048,
                         .maxLayers = 2048,
                         .maxBufferPixels = 1 << 27,
                         .maxSlicePixels = uint64_t{1} << 31, // Kernels find a pixel within its slice by an `int`.
                         .maxRead = 128,
                         .maxWritten = 128,
                         .maxSamplers = 128};
}

void dropFeatures(Capabilities &capabilities, std::span<const std::string_view> parts) {
  for (auto *features : {&capabilities.extensions, &capabilities.languageFeatures})
    std::erase_if(*features, [&](const Feature &feature) {
      return std::ranges::any_of(parts,
                                 [&](std::string_view part) { return feature.name.find(part) != std::string::npos; });
    });
  if (!capabilities.offers("cl_khr_fp16")) capabilities.halfPrecision = 0;
  if (!capabilities.offers("cl_khr_fp64")) capabilities.doublePrecision = 0;
  if (!capabilities.offers("__opencl_c_atomic_scope_all_devices"))
    for (auto *flags : {&capabilities.atomics, &capabilities.fences}) *flags &= ~CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
}

abi::Image describeImage(uint64_t pixels, const ImageLayout &layout) {
  return {.pixels = std::bit_cast<std::byte *>(pixels),
          .rowPitch = layout.rowPitch,
          .slicePitch = layout.slicePitch,
          .width = static_cast<int32_t>(layout.size[0]),
          .height = static_cast<int32_t>(layout.size[1]),
          .depth = static_cast<int32_t>(layout.isArray() ? 1 : layout.size[2]),
          .layers = static_cast<int32_t>(layout.isArray() ? layout.size[2] : 1)};
}

uint64_t imageArgument(uint64_t description, const ImageLayout &layout) {
  return description | uint64_t{abi::formatTag(layout.format.order, layout.format.type)} << abi::imageTagShift;
}

} // namespace weft::driver
