// The compiler: as a server for libweft.so, and offline. See doc/compiler.md.
#include "binary/compiler_limits.h"
#include "binary/compiler_program.h"
#include "binary/cpu_target.h"
#include "binary/cuda_target.h"
#include "binary/language.h"
#include "binary/program_binary.h"
#include "compiler/compiler.h"
#include "support/processor/processor.h"

#include <CL/cl.h>
#include <CLI/CLI.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace {

struct Settings {
  std::string input, output = "-", buildOptions, kernel, pass, cpu, target = "cpu";
  std::vector<uint32_t> globalSize, localSize;
  uint32_t lanes = 0;
  weft::Variant variant = weft::Variant::Modelled;
  bool assembly = false, ir = false, report = false, textures = false;
};

/// The reason has been printed.
struct Refused : std::exception {};

std::string readFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read '" + path + "'");
  return (std::ostringstream() << file.rdbuf()).str();
}

void writeFile(const std::string &path, const std::string &contents) {
  std::ofstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!((path == "-" ? std::cout : file) << contents << std::flush))
    throw std::runtime_error("cannot write '" + path + "'");
}

weft::Reply ask(const weft::Request &request, weftc::CodeFormat format = weftc::CodeFormat::SharedObject) {
  weft::CompileTimer timer;
  weft::Reply reply = weftc::answer(request, format);
  std::cerr << reply.log;
  if (reply.outcome != weft::Outcome::Success) throw Refused();
  return reply;
}

weft::Target chooseTarget(const Settings &settings) {
  constexpr std::string_view cuda = "cuda:";
  if (settings.target.starts_with(cuda)) return weft::cudaTargetNamed(settings.target.substr(cuda.size()));
  if (settings.target == "spirv") return weft::SpirvTarget();
  if (settings.target == "vulkan") return weft::VulkanTarget();
  if (settings.target != "cpu")
    throw std::runtime_error("unknown target '" + settings.target +
                             "'; use cpu, spirv, vulkan, or a GPU as in cuda:sm_90");
  const std::string name = settings.cpu.empty() ? weft::processor::targetName("") : settings.cpu;
  return weft::CpuTarget{name, settings.lanes ? settings.lanes : weftc::lanesOf(name)};
}

weftc::CodeFormat formatOf(const Settings &settings) {
  using enum weftc::CodeFormat;
  return settings.report ? Report : settings.ir ? Ir : settings.assembly ? Assembly : SharedObject;
}

weft::Extent extentOf(const std::vector<uint32_t> &sizes, const weft::Extent &otherwise) {
  weft::Extent extent{1, 1, 1};
  std::ranges::copy(sizes, extent.begin());
  return sizes.empty() ? otherwise : extent;
}

/// For a launch with no offset, and small, distinct buffers.
weft::Specialization specializationFor(const Settings &settings) {
  weft::Specialization result{.overlappingArguments = 0, .zeroOffset = true, .smallIds = true, .smallBuffers = true};
  result.variant = settings.variant;
  return result;
}

/// Unless the range is given, it is large.
std::string listCpuCode(const weft::Module &module, const weft::CpuTarget &target, const Settings &settings) {
  constexpr uint64_t large = 1 << 24;
  if (!settings.kernel.empty() && !std::ranges::count(module.kernels, settings.kernel, &weft::KernelInfo::name))
    throw std::runtime_error("there is no kernel '" + settings.kernel + "'");
  std::string listing;
  for (const weft::KernelInfo &kernel : module.kernels) {
    if (!settings.kernel.empty() && kernel.name != settings.kernel) continue;
    weft::GenerateRequest request{module.bitcode, kernel.name, target, specializationFor(settings)};
    auto [x, y, z] = kernel.requiredLocalSize;
    weft::Extent global = extentOf(settings.globalSize, {large, large, large});
    weft::Extent local = extentOf(settings.localSize, {x, y, z});
    bool isRagged = !settings.globalSize.empty() && local[0] &&
                    (global[0] % local[0] || global[1] % local[1] || global[2] % local[2]);
    weft::specializeForRange(request.specialization, kernel.observesGroups, global, isRagged ? weft::Extent{} : local,
                             target.lanes, std::thread::hardware_concurrency());
    listing += ask(request, formatOf(settings)).code.image;
  }
  return listing;
}

const weft::KernelInfo &onlyKernel(const weft::Module &module, const std::string &name) {
  auto kernel = name.empty() && module.kernels.size() == 1
                    ? module.kernels.begin()
                    : std::ranges::find(module.kernels, name, &weft::KernelInfo::name);
  if (kernel == module.kernels.end()) throw std::runtime_error("this needs --kernel to name a kernel");
  return *kernel;
}

/// The kernel's images become RGBA textures.
void assumeTextures(weft::Specialization &facts, const weft::KernelInfo &kernel) {
  size_t position = 0;
  for (const weft::ArgumentInfo &argument : kernel.arguments) {
    if (argument.kind == weft::ArgumentKind::Sampler) ++position;
    if (argument.kind != weft::ArgumentKind::Image || position >= facts.tags.size()) continue;
    facts.tags[position] = weft::abi::formatTag(CL_RGBA, CL_UNORM_INT8);
    facts.textures |= (argument.typeName == "image2d_t") << position++;
  }
}

/// PTX files cannot be joined, so CUDA takes all kernels at once. A shader is one kernel.
std::string listCode(const weft::Module &module, const weft::Target &target, const Settings &settings) {
  if (const auto *cpu = std::get_if<weft::CpuTarget>(&target)) return listCpuCode(module, *cpu, settings);
  weft::GenerateRequest request{module.bitcode, settings.kernel, target, specializationFor(settings)};
  if (std::holds_alternative<weft::VulkanTarget>(target)) request.kernel = onlyKernel(module, settings.kernel).name;
  std::ranges::copy(extentOf(settings.localSize, {}), request.specialization.localSize.begin());
  if (settings.textures) assumeTextures(request.specialization, onlyKernel(module, settings.kernel));
  return ask(request, formatOf(settings)).code.image;
}

weft::Language languageOf(const Settings &settings) {
  const weft::Target target = chooseTarget(settings);
  const bool isForGpu =
      std::holds_alternative<weft::CudaTarget>(target) || std::holds_alternative<weft::VulkanTarget>(target);
  weft::Language language = isForGpu ? weft::kernelLanguage() : weft::cpuLanguage();
  if (std::holds_alternative<weft::CpuTarget>(target)) language.features.emplace_back(weft::bfloatDotExtension);
  if (std::holds_alternative<weft::CudaTarget>(target))
    std::ranges::copy(weft::cudaLanguageExtensions, std::back_inserter(language.features));
  return language;
}

weft::Module compileInput(const Settings &settings, weft::ModuleKind kind) {
  if (settings.input.ends_with(".spv"))
    return ask(weft::ImportRequest{.spirv = readFile(settings.input),
                                   .options = settings.buildOptions,
                                   .language = languageOf(settings),
                                   .translator = weft::findTranslator(std::filesystem::canonical("/proc/self/exe")),
                                   .kind = kind})
        .module;
  return ask(weft::CompileRequest{.source = readFile(settings.input),
                                  .options = settings.buildOptions,
                                  .directory = std::filesystem::current_path(),
                                  .language = languageOf(settings),
                                  .kind = kind,
                                  .inspection = settings.report ? weft::Inspection::Report : weft::Inspection::None,
                                  .sourcePath = settings.input})
      .module;
}

std::string compile(const Settings &settings) {
  weft::limitCompilerMemory();
  if (!settings.pass.empty()) return weftc::runPass(settings.pass, readFile(settings.input));
  weft::Target target = chooseTarget(settings);
  if (settings.report && !std::holds_alternative<weft::CpuTarget>(target))
    throw std::runtime_error("only the target cpu has a report");
  if (std::holds_alternative<weft::SpirvTarget>(target)) {
    if (settings.input.ends_with(".spv")) throw std::runtime_error("'" + settings.input + "' is SPIR-V already");
    weft::Module object = compileInput(settings, weft::ModuleKind::Object);
    return ask(weft::GenerateRequest{.bitcode = object.bitcode, .target = target}, formatOf(settings)).code.image;
  }
  weft::Module module = compileInput(settings, weft::ModuleKind::Executable);
  if (formatOf(settings) == weftc::CodeFormat::SharedObject && !std::holds_alternative<weft::VulkanTarget>(target))
    return weft::encodeBinary({module});
  return listCode(module, target, settings);
}

int run(int argc, char **argv) {
  Settings settings;
  int socket = -1;
  CLI::App app(
      "Compiles OpenCL C into a program binary for clCreateProgramWithBinary, or shows the code of its kernels.");
  app.set_version_flag("-V,--version", WEFT_VERSION);
  auto *input = app.add_option("file", settings.input, "OpenCL C source, or SPIR-V if its name ends in .spv")
                    ->check(CLI::ExistingFile);
  app.add_option("-o,--output", settings.output, "Where to write; by default, to standard output");
  app.add_option("--options", settings.buildOptions, "Build options, as for clBuildProgram");
  app.add_flag("-S", settings.assembly, "Write assembly");
  app.add_flag("--emit-llvm", settings.ir, "Write the LLVM IR that goes to the code generator");
  app.add_flag("--report", settings.report,
               "Tell how each kernel is widened, and which lines keep it from being faster");
  app.add_option("--kernel", settings.kernel, "Show only this kernel");
  app.add_option("--global-size", settings.globalSize, "Show the code for this global size; by default it is large")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::PositiveNumber);
  app.add_option("--local-size", settings.localSize, "Show the code for this local size, as in 16,16")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 4096));
  app.add_flag("--textures", settings.textures, "For a GPU, take the 2-D images to be RGBA textures");
  app.add_option("--target", settings.target,
                 "Write spirv, or show the code for the cpu, for vulkan or for a GPU as in cuda:sm_90");
  app.add_option("--cpu", settings.cpu, "Show the code for this LLVM CPU name, not for this machine");
  app.add_option("--width", settings.lanes, "Show the code for this many work-items in a vector")
      ->check(CLI::IsMember({1, 4, 8, 16}));
  const std::vector<std::string> variants(weft::variantNames.begin(), weft::variantNames.end());
  app.add_option_function<std::string>(
         "--variant",
         [&](const std::string &name) {
           settings.variant = static_cast<weft::Variant>(std::ranges::find(variants, name) - variants.begin());
         },
         "Show the code for this strategy in place of the cost model's")
      ->check(CLI::IsMember(variants));
  app.add_option("--pass", settings.pass, "Run this one pass on a file of LLVM IR");
  app.add_option("--serve", socket, "Answer libweft.so on this descriptor")->excludes(input);
  CLI11_PARSE(app, argc, argv);

  if (socket >= 0)
    weft::serveRequests(socket, [](const weft::Request &request) { return weftc::answer(request); });
  else if (settings.input.empty())
    return app.exit(CLI::RequiredError("file"));
  else if (settings.globalSize.size() > 3)
    return app.exit(CLI::ArgumentMismatch::AtMost("--global-size", 3, settings.globalSize.size()));
  else if (settings.localSize.size() > 3)
    return app.exit(CLI::ArgumentMismatch::AtMost("--local-size", 3, settings.localSize.size()));
  else
    writeFile(settings.output, compile(settings));
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const Refused &) {
    return 1;
  } catch (const std::exception &error) {
    std::cerr << "weftc: " << error.what() << "\n";
    return 1;
  }
}
