#include "devices/level0/code.h"

#include "binary/digest.h"
#include "binary/kernel_cache.h"
#include "binary/level0_abi.h"
#include "devices/common/grids.h"
#include "devices/level0/commands.h"

namespace weft::level0 {
namespace {

std::string textOf(ze_module_build_log_handle_t handle) {
  Owned<ze_module_build_log_handle_t, &Api::zeModuleBuildLogDestroy> log(handle);
  size_t size = 0;
  if (!log || api().zeModuleBuildLogGetString(handle, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::vector<char> text(size + 1);
  api().zeModuleBuildLogGetString(handle, &size, text.data());
  return text.data();
}

ze_module_desc_t describe(ze_module_format_t format, const Bytes &bytes, const char *options = "") {
  return {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
          .format = format,
          .inputSize = bytes.size(),
          .pInputModule = reinterpret_cast<const uint8_t *>(bytes.data()),
          .pBuildFlags = options};
}

/// Empty if the driver gives none.
Bytes nativeBinaryOf(ze_module_handle_t module) {
  size_t size = 0;
  if (api().zeModuleGetNativeBinary(module, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
  Bytes binary(size, 0);
  return api().zeModuleGetNativeBinary(module, &size, reinterpret_cast<uint8_t *>(binary.data())) == ZE_RESULT_SUCCESS
             ? binary
             : Bytes();
}

Code::OwnedModule build(const Gpu &gpu, const KernelCode &spirv, driver::CodeStore &store) {
  std::optional<KernelCache> cache = KernelCache::fromSettings();
  std::string key = digest(gpu.compilerIdentity + spirv.options + spirv.image);
  ze_module_handle_t handle = nullptr;
  if (std::optional<Reply> cached = cache ? cache->find(key, {}) : std::nullopt) {
    ze_module_desc_t native = describe(ZE_MODULE_FORMAT_NATIVE, cached->code.image);
    if (api().zeModuleCreate(gpu.context, gpu.device, &native, &handle, nullptr) == ZE_RESULT_SUCCESS)
      return Code::OwnedModule(handle);
  }
  ze_module_desc_t portable = describe(ZE_MODULE_FORMAT_IL_SPIRV, spirv.image, spirv.options.c_str());
  ze_module_build_log_handle_t messages = nullptr;
  ze_result_t result = api().zeModuleCreate(gpu.context, gpu.device, &portable, &handle, &messages);
  Code::OwnedModule module(result == ZE_RESULT_SUCCESS ? handle : nullptr);
  store.addToLog(textOf(messages));
  check(result, "build a kernel, as its program's log explains");
  if (Bytes binary = cache ? nativeBinaryOf(handle) : Bytes(); cache && !binary.empty())
    cache->store(key, {.outcome = Outcome::Success, .code = {.image = std::move(binary)}});
  return module;
}

/// Intel's driver takes it only as no value at all, and refuses the address zero.
bool isNullBuffer(const ArgumentInfo &argument, std::span<const std::byte> value) {
  return (argument.kind == ArgumentKind::Global || argument.kind == ArgumentKind::Constant) &&
         std::ranges::all_of(value, [](std::byte byte) { return byte == std::byte{0}; });
}

} // namespace

Code::Code(const Gpu &gpu, const KernelInfo &kernel, const KernelCode &spirv, uint64_t globals,
           driver::CodeStore &store)
    : info_(kernel), globals_(globals), maxGridSize_(gpu.maxGridSize()), textures_(spirv.textures),
      module_(build(gpu, spirv, store)) {
  ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = kernel.name.c_str()};
  kernel_ = create<decltype(kernel_)>("find the kernel in its code", api().zeKernelCreate, module_.get(), &description);
  // Images, program-scope variables and the application's own pointers are not among the arguments.
  check(api().zeKernelSetIndirectAccess(kernel_.get(), ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                           ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                           ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED),
        "let the kernel reach all memory");
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  check(api().zeKernelGetProperties(kernel_.get(), &properties), "inspect the kernel");
  maxGroupSize_ = uint64_t{properties.maxNumSubgroups} * properties.maxSubgroupSize;
}

std::vector<const Image *> Code::sampledImages(const driver::Launch &launch) const {
  std::vector<const Image *> images;
  images.reserve(textures_.size());
  for (const Texture &texture : textures_) images.push_back(static_cast<const Image *>(launch.images[texture.image]));
  return images;
}

void Code::append(ze_command_list_handle_t list, const driver::Launch &launch,
                  std::span<const ze_image_handle_t> textures, ze_event_handle_t signal) const {
  std::lock_guard lock(mutex_);
  auto pass = [&](uint32_t index, size_t size, const void *value) {
    check(api().zeKernelSetArgumentValue(kernel_.get(), index, size, value), "set an argument of a kernel");
  };
  uint32_t index = 0;
  const driver::Binding *binding = launch.bindings.begin();
  for (const ArgumentInfo &argument : info_.arguments) {
    uint64_t size = argument.isBound() ? binding++->size : 0;
    std::span value(launch.arguments.begin() + argument.offset, argument.size);
    if (argument.kind == ArgumentKind::Local)
      pass(index++, std::max<uint64_t>(size, 1), nullptr);
    else
      pass(index++, value.size(), isNullBuffer(argument, value) ? nullptr : value.data());
  }
  for (const ze_image_handle_t &texture : textures)
    pass(index++, sizeof(ze_image_handle_t), static_cast<const void *>(&texture));

  const driver::Range &range = launch.range;
  bool isOneGrid = driver::isOneGrid(range, maxGridSize_);
  driver::forEachGrid(range, maxGridSize_, [&](const driver::Grid &grid) {
    const auto &[first, count, size] = grid;
    abi::Level0Launch header{range.global, range.offset, range.local, first, range.dimensions, globals_};
    pass(index, sizeof header, &header);
    check(api().zeKernelSetGroupSize(kernel_.get(), size[0], size[1], size[2]), "set the local size");
    ze_group_count_t counts{static_cast<uint32_t>(count[0]), static_cast<uint32_t>(count[1]),
                            static_cast<uint32_t>(count[2])};
    check(api().zeCommandListAppendLaunchKernel(list, kernel_.get(), &counts, isOneGrid ? signal : nullptr, 0, nullptr),
          "launch a kernel");
  });
  if (signal && !isOneGrid) appendBarrier(list, signal);
}

} // namespace weft::level0
