// Modules, functions and launches.
#include "cuda/ptxas.h"
#include "cuda/stand_in/driver.h"
#include "cuda/stand_in/thread.h"

#include <cstring>

namespace stand_in {
namespace {

using Modules = Handles<CUmod_st>;
using Functions = Handles<CUfunc_st>;

constexpr unsigned maxThreads = 1024, registersInBlock = 65536, maxParameterBytes = 4096;

/// ptxas judges the text, for this GPU and the later ones. Returns the registers that a thread takes on the first.
unsigned assembleForAll(std::string_view ptx, unsigned capability, size_t maxRegisters) {
  unsigned registers = 0;
  for (unsigned architecture : weft::test::architectures) {
    if (architecture < capability || (architecture > capability && weft::test::isForOneArchitecture(ptx))) continue;
    auto assembly = weft::test::assemble(ptx, architecture, fmt::format("-O0 -maxrregcount={}", maxRegisters));
    if (!assembly.succeeded) fail(Result::InvalidPtx, "{}", assembly.log);
    // Without the comma, a remark on `wgmma` would match too.
    if (!registers) registers = assembly.numberBefore("registers,");
  }
  return registers;
}

/// The first driver that reads each version of PTX, from the release notes in NVIDIA's PTX manual.
int firstDriverFor(unsigned version) {
  return version >= 87   ? 12080
         : version == 86 ? 12070
                         : static_cast<int>((version / 10 + 4) * 1000 + version % 10 * 10);
}

void load(CUmod_st &module, std::string_view ptx, size_t maxRegisters) {
  unsigned registers = assembleForAll(ptx, module.context->capability, maxRegisters);
  module.maxThreads = std::min(maxThreads, registersInBlock / ((registers + 7) & ~7U) & -warpSize);
  parse(ptx, module.code, memory(), module.context->gpu);
  int driverVersion = 0;
  driverGetVersion(&driverVersion);
  if (firstDriverFor(module.code.version) > driverVersion) fail(Result::UnsupportedPtxVersion, "the PTX is too new");
  if (module.code.architecture > module.context->capability) fail(Result::InvalidPtx, "the PTX is for a later GPU");
}

void checkShape(const Launch &launch, const CUfunc_st &function) {
  const auto &[x, y, z] = launch.block;
  rule(std::ranges::min(launch.grid) && launch.grid[0] <= INT32_MAX && launch.grid[1] <= 65535 &&
           launch.grid[2] <= 65535,
       "a grid is within the limits");
  rule(x && y && z && z <= 64 && uint64_t{x} * y * z <= function.maxThreads, "a block is within the function's limits");
  rule(!function.code->requiredBlock[0] || function.code->requiredBlock == launch.block, "a block is as .reqntid says");
  rule(launch.sharedBytes <= function.maxSharedBytes, "shared memory is within what the function has opted in to");
}

} // namespace

void moduleLoadDataEx(ModuleHandle *handle, const void *image, unsigned count, JitOption *options, void **values) {
  std::map<JitOption, void *> given;
  for (unsigned index = 0; index < count; ++index) given[options[index]] = values[index];
  auto number = [&](JitOption option) { return reinterpret_cast<size_t>(given[option]); };
  CUmod_st module{&currentContext()};
  try {
    load(module, static_cast<const char *>(image),
         number(JitOption::MaxRegisters) ? number(JitOption::MaxRegisters) : 255);
  } catch (const Failure &failure) {
    fmt::print(stderr, "The stand-in GPU refuses a module: {}\n", failure.what());
    std::snprintf(static_cast<char *>(given[JitOption::ErrorLog]), number(JitOption::ErrorLogBytes), "%s",
                  failure.what());
    throw;
  }
  if (number(JitOption::Verbose))
    std::snprintf(static_cast<char *>(given[JitOption::InfoLog]), number(JitOption::InfoLogBytes),
                  "stand-in: level %zu, blocks of up to %u threads\n", number(JitOption::OptimizationLevel),
                  module.maxThreads);
  *handle = Modules::add(std::move(module));
}

void moduleUnload(ModuleHandle module) {
  std::ranges::for_each(Modules::find(module)->functions, Functions::remove);
  for (const auto &[name, variable] : module->code.variables) memory().free(variable.offset, false);
  Modules::remove(module);
}

void moduleGetFunction(FunctionHandle *function, ModuleHandle module, const char *name) {
  const auto &functions = Modules::find(module)->code.functions;
  auto found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end() || !found->isKernel) fail(Result::NotFound, "there is no such kernel");
  *function = module->functions.emplace_back(Functions::add({module->context, &*found, module->maxThreads}));
}

void moduleGetGlobal(Address *address, size_t *size, ModuleHandle module, const char *name) {
  const auto &variables = Modules::find(module)->code.variables;
  if (!variables.contains(name)) fail(Result::NotFound, "there is no such variable");
  *address = variables.at(name).offset;
  *size = variables.at(name).size;
}

void funcGetAttribute(int *value, FunctionAttribute attribute, FunctionHandle handle) {
  const CUfunc_st &function = *Functions::find(handle);
  *value = static_cast<int>(attribute == FunctionAttribute::MaxThreads ? function.maxThreads : function.maxSharedBytes);
}

void funcSetAttribute(FunctionHandle function, FunctionAttribute attribute, int value) {
  rule(attribute == FunctionAttribute::MaxDynamicSharedBytes &&
           std::cmp_less_equal(value, maxSharedBytes(Functions::find(function)->context->capability)),
       "a function opts in to no more shared memory than the device has");
  Functions::find(function)->maxSharedBytes = value;
}

void occupancyMaxPotentialBlockSize(int *blocks, int *threads, FunctionHandle function, size_t (*)(int), size_t,
                                    int limit) {
  *blocks = 4;
  *threads = std::min(static_cast<int>(Functions::find(function)->maxThreads), limit ? limit : INT32_MAX);
}

void launchKernel(FunctionHandle handle, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                  unsigned blockY, unsigned blockZ, unsigned sharedBytes, StreamHandle stream, void **parameters,
                  void **extra) {
  const std::shared_ptr<CUfunc_st> &function = Functions::find(handle);
  Launch launch{&memory(),  function->context->gpu, function->code, {gridX, gridY, gridZ}, {blockX, blockY, blockZ},
                sharedBytes};
  checkShape(launch, *function);
  for (auto [offset, size] : function->code->parameters) {
    launch.parameters.resize(offset + size);
    std::memcpy(&launch.parameters[offset], *parameters++, size);
  }
  rule(!extra && launch.parameters.size() <= maxParameterBytes, "parameters come in one way, and fit in 4 KiB");
  Handles<CUstream_st>::find(stream)->add([launch, alive = std::weak_ptr(function)] {
    rule(!alive.expired(), "a module stays loaded until its kernels have ended");
    run(launch);
  });
}

} // namespace stand_in
