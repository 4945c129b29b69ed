#include "CL/core/program.h"

#include "binary/compiler_client.h"
#include "binary/compiler_program.h"
#include "support/current_error.h"

#include <cstring>
#include <filesystem>

namespace weft {
namespace {

/// Empty if it has been deleted.
std::string workingDirectory() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

/// The bitcode that `inputs` have for the device: of all of them, or of none.
std::vector<Bytes> linkInputs(std::span<const Ref<Program>> inputs, const Device &device) {
  std::vector<Bytes> bitcode;
  for (const Ref<Program> &input : inputs) {
    if (!contains(input->devices(), device)) continue;
    Build build = input->buildFor(device);
    require(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "an input is still being compiled");
    if (build.module && build.module->kind != ModuleKind::Executable) bitcode.push_back(build.module->bitcode);
  }
  require(bitcode.empty() || bitcode.size() == inputs.size(), CL_INVALID_OPERATION,
          "only {} of the {} inputs are compiled objects or libraries for a device", bitcode.size(), inputs.size());
  return bitcode;
}

/// Machine code for a kernel far past the limit would take minutes to make. Padding does not count.
void checkArgumentSizes(const Module &module, const Device &device) {
  const driver::Capabilities &has = device.capabilities();
  // Another vendor's compiler may take more than its device states, and programs rely on that.
  const size_t limit = std::max<size_t>(has.maxArgumentBytes, has.needsSource ? 32 << 10 : 0);
  for (const KernelInfo &kernel : module.namedKernels()) {
    uint64_t bytes = 0;
    for (const ArgumentInfo &argument : kernel.arguments) bytes += argument.size;
    require(bytes <= limit, CL_BUILD_PROGRAM_FAILURE,
            "the arguments of kernel '{}' take {} bytes, and the limit is {}{}", kernel.name, bytes, limit,
            limit == has.maxArgumentBytes ? " (CL_DEVICE_MAX_PARAMETER_SIZE)" : "");
  }
}

/// A generated kernel as the application sees it: under its name, without the shape, and fit for any range. The
/// argument block keeps its room for the shape.
KernelInfo publicKernel(KernelInfo kernel, const Product &product) {
  kernel.name = product.name;
  kernel.arguments.pop_back();
  kernel.attributes.clear();
  kernel.requiredLocalSize = {};
  kernel.needsUniformGroups = false;
  return kernel;
}

} // namespace

Program::Attachment::Attachment(Program &program) : program_(program) {
  std::lock_guard lock(program.mutex_);
  ++program.attachments_;
}

Program::Attachment::~Attachment() {
  std::lock_guard lock(program_->mutex_);
  --program_->attachments_;
}

Program::Program(Context &context, Origin origin, const Devices &devices, std::string source)
    : ContextObject(kind, context), origin_(origin), source_(std::move(source)), devices_(devices) {
  for (Device *device : devices) slots_.push_back({.build = {.device = device}});
}

Program::Program(Context &context, std::string source)
    : Program(context, Origin::Source, context.devices(), std::move(source)) {}

Program::Program(Context &context, InspectRequest module) : Program(context, Origin::Spirv, context.devices(), {}) {
  Reply reply = askCompiler(module);
  require(reply.outcome == Outcome::Success, CL_INVALID_VALUE, "{}", reply.log);
  spirv_ = std::move(module.spirv);
  constants_ = std::move(reply.constants);
}

Program::Program(Context &context, const Devices &devices) : Program(context, Origin::Link, devices, {}) {}

Program::Program(Context &context, const Devices &devices, std::vector<ProgramBinary> binaries)
    : Program(context, Origin::Binary, devices, {}) {
  for (size_t index = 0; index < slots_.size(); ++index) {
    slots_[index].build.module = std::make_shared<Module>(binaries[index].module);
    slots_[index].given = std::move(binaries[index]);
  }
}

Program::Program(Context &context, const Devices &devices, std::vector<Product> products)
    : Program(context, Origin::BuiltIn, devices, {}) {
  products_ = std::move(products);
}

size_t Program::indexOf(const Device &device) const {
  auto found = std::ranges::find(devices_, &device);
  require(found != devices_.end(), CL_INVALID_DEVICE, "the device is not one of the program's");
  return found - devices_.begin();
}

size_t Program::effectiveIndexOf(const Device &device) const {
  size_t own = indexOf(device);
  for (const Device *owner = &device; owner; owner = owner->parent()) {
    if (!contains(devices_, *owner)) continue;
    const Build &build = slots_[indexOf(*owner)].build;
    if (build.status != CL_BUILD_NONE || build.module) return indexOf(*owner);
  }
  return own;
}

CompileRequest Program::compileRequest(const Device &device, const std::string &options, ModuleKind kind) const {
  return {.source = source_,
          .options = options,
          .directory = workingDirectory(),
          .language = device.language(),
          .kind = kind,
          .keepsSource = device.capabilities().needsSource,
          .inspection = device.inspection()};
}

void Program::setConstant(uint32_t id, size_t size, const void *value) {
  std::lock_guard lock(mutex_);
  auto constant = std::ranges::find(constants_, id, &SpecializationConstant::id);
  require(constant != constants_.end(), CL_INVALID_SPEC_ID, "the module has no specialisation constant {}", id);
  require(value, CL_INVALID_VALUE, "the value is null");
  require(size == constant->size && size <= sizeof(uint64_t), CL_INVALID_VALUE,
          "specialisation constant {} takes {} bytes, not {}", id, constant->size, size);
  std::memcpy(&constant->value.emplace(), value, size);
}

Reply Program::import(const Device &device, const std::string &options, ModuleKind kind) const {
  if (!device.takesSpirv()) return {.log = "error: the device does not support SPIR-V\n"};
  std::unique_lock lock(mutex_);
  ImportRequest request{spirv_, constants_, options, device.language(), findTranslator(), kind};
  lock.unlock();
  return askCompiler(std::move(request));
}

/// The application's options do not apply.
Reply Program::buildProducts(Build &build) const {
  Reply reply{.outcome = Outcome::Success};
  for (const Product &product : products_) {
    build.products.push_back(context().builtInCode().build(product, *build.device, context().driverOf(*build.device)));
    reply.module.kernels.push_back(publicKernel(build.products.back().module->kernels.front(), product));
  }
  build.executable = build.products.front().executable;
  return reply;
}

std::optional<Error> Program::build(const Devices &devices, const std::string &options) {
  require(origin_ != Origin::Link, CL_INVALID_OPERATION, "a linked program cannot be built");
  return run(devices, options, {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE}, [&](Build &build) {
    const Device &device = *build.device;
    if (origin_ == Origin::BuiltIn) return buildProducts(build);
    if (origin_ == Origin::Source) return askCompiler(compileRequest(device, options, ModuleKind::Executable));
    if (origin_ == Origin::Spirv) return import(device, options, ModuleKind::Executable);
    const Module &given = slots_[indexOf(device)].given->module;
    if (given.kind != ModuleKind::Executable) return askCompiler(LinkRequest{.inputs = {given.bitcode}});
    return Reply{.outcome = Outcome::Success, .module = given};
  });
}

std::optional<Error> Program::compile(const Devices &devices, const std::string &options,
                                      const std::vector<EmbeddedHeader> &headers) {
  require(origin_ == Origin::Source || origin_ == Origin::Spirv, CL_INVALID_OPERATION,
          "the program has no source or SPIR-V to compile");
  return run(devices, options, {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE}, [&](const Build &build) {
    if (origin_ == Origin::Spirv) return import(*build.device, options, ModuleKind::Object);
    CompileRequest request = compileRequest(*build.device, options, ModuleKind::Object);
    request.headers = headers;
    return askCompiler(std::move(request));
  });
}

std::optional<Error> Program::link(std::span<const Ref<Program>> inputs, const std::string &options) {
  std::vector<std::vector<Bytes>> bitcode;
  Devices linkable;
  for (Device *device : devices_)
    if (!bitcode.emplace_back(linkInputs(inputs, *device)).empty()) linkable.push_back(device);
  require(!linkable.empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library");
  return run(linkable, options, {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE}, [&](const Build &build) {
    return askCompiler(LinkRequest{std::move(bitcode[indexOf(*build.device)]), options});
  });
}

void Program::begin(const Devices &devices, const std::string &options) {
  std::lock_guard lock(mutex_);
  require(attachments_ == 0, CL_INVALID_OPERATION, "the program still has {} kernel objects", attachments_);
  for (const Device *device : devices)
    require(slots_[indexOf(*device)].build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "the program is already being built");
  for (Device *device : devices)
    slots_[indexOf(*device)].build = {.device = device, .status = CL_BUILD_IN_PROGRESS, .options = options};
}

std::optional<Error> Program::run(const Devices &devices, const std::string &options, Codes codes,
                                  const std::function<Reply(Build &)> &produce) {
  begin(devices, options);
  std::optional<Error> firstFailure;
  for (Device *device : devices) {
    Slot &slot = slots_[indexOf(*device)];
    Build build{.device = device, .status = CL_BUILD_ERROR, .options = options};
    try {
      Reply reply = produce(build);
      build.log = std::move(reply.log);
      if (reply.outcome != Outcome::Success)
        throw Error(reply.outcome == Outcome::InvalidOptions ? codes.invalidOptions : codes.failure, build.log);
      checkArgumentSizes(reply.module, *device);
      build.module = std::make_shared<Module>(std::move(reply.module));
      if (build.module->kind == ModuleKind::Executable && !build.executable)
        build.executable = context().driverOf(*device).load(build.module, slot.given ? slot.given->code
                                                                                     : std::span<const StoredCode>());
      build.status = CL_BUILD_SUCCESS;
    } catch (const std::exception &error) {
      if (!build.log.ends_with(error.what())) build.log += error.what();
      if (!firstFailure) firstFailure = currentError();
      if (firstFailure->code() == CL_BUILD_PROGRAM_FAILURE)
        firstFailure.emplace(codes.failure, std::string(firstFailure->what()));
    }
    std::lock_guard lock(mutex_);
    slot.build = std::move(build);
    slot.encoded = nullptr;
  }
  return firstFailure;
}

Build Program::buildFor(const Device &device) const {
  std::lock_guard lock(mutex_);
  return slots_[effectiveIndexOf(device)].build;
}

std::vector<Build> Program::executables() const {
  std::vector<Build> builds;
  std::lock_guard lock(mutex_);
  for (const Slot &slot : slots_)
    if (const Build &build = slot.build; build.executable)
      builds.push_back({.device = build.device,
                        .status = build.status,
                        .module = build.module,
                        .executable = build.executable,
                        .products = build.products});
  require(!builds.empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable");
  return builds;
}

std::shared_ptr<const Bytes> Program::binaryFor(const Device &device) {
  std::lock_guard lock(mutex_);
  Slot &slot = slots_[effectiveIndexOf(device)];
  const Build &build = slot.build;
  auto encode = [&]() -> Bytes {
    if (origin_ == Origin::BuiltIn) return {};
    if (build.executable) return encodeBinary({*build.module, build.executable->storedCode()});
    if (slot.given) return encodeBinary(*slot.given);
    return build.module ? encodeBinary({*build.module, {}}) : Bytes();
  };
  if (!slot.encoded) slot.encoded = std::make_shared<Bytes>(encode());
  return slot.encoded;
}

} // namespace weft
