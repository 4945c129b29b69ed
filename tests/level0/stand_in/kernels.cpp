// Modules go through Weft's import of SPIR-V, and kernels run on its CPU driver. A native binary is a program binary.
#include "binary/compiler_client.h"
#include "binary/compiler_program.h"
#include "binary/language.h"
#include "devices/cpu/device.h"
#include "level0/stand_in/driver.h"

#include <cstring>
#include <future>

using namespace stand_in;
namespace driver = weft::driver;

namespace {

driver::Device &cpu() {
  static driver::Device &device = *weft::cpu::createDevice(weft::cpu::Buffers::Shared).release();
  return device;
}

uint32_t kernelGroupSize() { return setting("KERNEL_GROUP_SIZE", maxGroupSize); }

struct Module {
  ze_device_handle_t device;
  std::shared_ptr<const weft::Module> contents;
  weft::Ref<driver::Program> program;
  size_t kernels = 0;
  std::shared_ptr<void> life = std::make_shared<char>();
};

struct Kernel {
  Module &module;
  size_t index;
  std::vector<std::optional<std::string>> arguments; ///< A `local` one has as many bytes as it asks for.
  weft::Extent groupSize{};

  const weft::KernelInfo &info() const { return module.contents->kernels[index]; }
};

weft::Module import(const std::string &spirv, std::string &log) {
  expect(spirv.at(5) <= static_cast<char>(setting("SPIRV_MINOR", 2)),
         "a module is of a version of SPIR-V that the GPU reports");
  weft::Reply reply;
  if (setting("COMPILER_FAILS", 0))
    reply.log = "the stand-in's compiler was told to fail";
  else
    reply = weft::askCompiler(
        weft::ImportRequest{.spirv = spirv, .language = weft::kernelLanguage(), .translator = weft::findTranslator()});
  log = reply.log;
  if (reply.outcome != weft::Outcome::Success) throw ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  return reply.module;
}

void createModule(ze_context_handle_t, ze_device_handle_t device, const ze_module_desc_t *description,
                  ze_module_handle_t *handle, ze_module_build_log_handle_t *logHandle) {
  std::string bytes(reinterpret_cast<const char *>(description->pInputModule), description->inputSize), unheard;
  std::string *log = logHandle ? new std::string : &unheard;
  if (logHandle) give(log, logHandle);
  auto contents = std::make_shared<weft::Module>(
      description->format == ZE_MODULE_FORMAT_NATIVE ? weft::decodeBinary(bytes).module : import(bytes, *log));
  give(new Module{device, contents, cpu().load(contents, {})}, handle);
}

void copyOut(const std::string &bytes, size_t *size, void *target) {
  if (target) bytes.copy(static_cast<char *>(target), *size);
  *size = bytes.size();
}

void createKernel(ze_module_handle_t moduleHandle, const ze_kernel_desc_t *description, ze_kernel_handle_t *handle) {
  auto &module = objectOf<Module>(moduleHandle);
  const auto &kernels = module.contents->kernels;
  auto found = std::ranges::find(kernels, description->pKernelName, &weft::KernelInfo::name);
  if (found == kernels.end()) throw ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  ++module.kernels;
  give(new Kernel{module, static_cast<size_t>(found - kernels.begin()), {found->arguments.size(), std::nullopt}},
       handle);
}

void setArgument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void *value) {
  auto &kernel = objectOf<Kernel>(handle);
  const weft::ArgumentInfo &argument = kernel.info().arguments.at(index);
  bool isValue = argument.kind == weft::ArgumentKind::Value, isLocal = argument.kind == weft::ArgumentKind::Local;
  expect(isLocal ? size && !value : size == argument.size && (value || !isValue), "an argument has its size");
  expect(isValue || !value || *static_cast<void *const *>(value), "a null buffer has no value");
  kernel.arguments[index] = value ? std::string(static_cast<const char *>(value), size) : std::string(size, 0);
}

struct Waiter final : driver::Observer {
  bool isTimed() const override { return false; }
  void started() noexcept override {}
  void finished(const driver::Completion &completion) noexcept override {
    std::promise<bool>(std::move(succeeded)).set_value(!completion.error);
  }
  std::promise<bool> succeeded;
};

void run(const driver::Command &command) {
  static driver::Stream &stream = *cpu().createStream().release();
  Waiter waiter;
  std::future<bool> succeeded = waiter.succeeded.get_future();
  stream.submit(command, {}, waiter)->assist();
  expect(succeeded.get(), "the CPU runs the kernel");
}

} // namespace

std::function<void()> stand_in::captureLaunch(ze_kernel_handle_t handle, const ze_group_count_t &counts) {
  const auto &kernel = objectOf<Kernel>(handle);
  const auto &[x, y, z] = kernel.groupSize;
  driver::Launch launch{.range = {.dimensions = 3,
                                  .global = {x * counts.groupCountX, y * counts.groupCountY, z * counts.groupCountZ},
                                  .local = kernel.groupSize},
                        .localBytes = kernel.info().localBytes};
  expect(weft::volume(launch.range.global) && x * y * z <= kernelGroupSize(),
         "a launch has groups of a size that the kernel allows");
  std::string block(kernel.info().argumentBytes, 0);
  std::vector<const void *> pointers;
  std::vector<std::pair<Image, std::shared_ptr<driver::Image>>> images;
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const weft::ArgumentInfo &argument = kernel.info().arguments[index];
    expect(kernel.arguments[index].has_value(), "every argument is set");
    std::string value = kernel.arguments[index].value_or("");
    if (argument.kind == weft::ArgumentKind::Local) {
      uint64_t offset = weft::roundUp(launch.localBytes, weft::abi::alignment);
      launch.localBytes = offset + value.size();
      value.assign(reinterpret_cast<const char *>(&offset), sizeof offset);
    } else if (argument.kind == weft::ArgumentKind::Image) {
      void *given = nullptr;
      std::memcpy(static_cast<void *>(&given), value.data(), sizeof(void *));
      const Image &image = objectOf<Image>(given);
      images.emplace_back(
          image, cpu().createImage({.region = {reinterpret_cast<uintptr_t>(image.texels->data())}}, image.layout));
      uint64_t bits = images.back().second->argument();
      value.assign(reinterpret_cast<const char *>(&bits), sizeof bits);
    } else if (argument.kind != weft::ArgumentKind::Value) {
      std::memcpy(static_cast<void *>(&pointers.emplace_back()), value.data(), sizeof(void *));
    }
    if (argument.kind != weft::ArgumentKind::Value) launch.bindings.append({});
    block.replace(argument.offset, value.size(), value);
  }
  for (char byte : block) launch.arguments.append(static_cast<std::byte>(byte));
  launch.code = &kernel.module.program->prepare(kernel.index, launch);
  return [command = driver::Command(launch), pointers, images, device = kernel.module.device,
          life = std::weak_ptr(kernel.module.life)] {
    expect(!life.expired(), "a module outlives its launches");
    for (const void *pointer : pointers) expectReachable(device, pointer, 0);
    for (const auto &[image, view] : images) expect(!image.texels->empty(), "an image outlives its commands");
    run(command);
  };
}

TABLE(Module, ze_module_dditable_t) {
  PROVIDE(Module, Create, createModule);
  PROVIDE(Module, GetNativeBinary, [](void *module, size_t *size, uint8_t *bytes) {
    copyOut(weft::encodeBinary({*objectOf<Module>(module).contents}), size, bytes);
  });
  PROVIDE(Module, Destroy, [](void *module) {
    expect(objectOf<Module>(module).kernels == 0, "a module outlives its kernels");
    delete &objectOf<Module>(module);
  });
}

TABLE(ModuleBuildLog, ze_module_build_log_dditable_t) {
  PROVIDE(ModuleBuildLog, GetString,
          [](void *log, size_t *size, char *text) { copyOut(objectOf<std::string>(log) + '\0', size, text); });
  PROVIDE(ModuleBuildLog, Destroy, [](void *log) { delete &objectOf<std::string>(log); });
}

TABLE(Kernel, ze_kernel_dditable_t) {
  PROVIDE(Kernel, Create, createKernel);
  PROVIDE(Kernel, SetArgumentValue, setArgument);
  PROVIDE(Kernel, GetProperties, [](auto, ze_kernel_properties_t *properties) {
    properties->maxSubgroupSize = 16;
    properties->maxNumSubgroups = kernelGroupSize() / properties->maxSubgroupSize;
  });
  PROVIDE(Kernel, SetIndirectAccess, [](auto, auto) {});
  PROVIDE(Kernel, SetGroupSize,
          [](void *kernel, uint32_t x, uint32_t y, uint32_t z) { objectOf<Kernel>(kernel).groupSize = {x, y, z}; });
  PROVIDE(Kernel, Destroy, [](void *kernel) {
    --objectOf<Kernel>(kernel).module.kernels;
    delete &objectOf<Kernel>(kernel);
  });
}
