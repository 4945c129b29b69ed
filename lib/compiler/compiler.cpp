#include "compiler/compiler.h"

#include "binary/spirv_environment.h"
#include "compiler/common/bitcode.h"
#include "compiler/cpu/pipeline.h"
#include "compiler/cpu/target/cpu.h"
#include "compiler/cuda/pipeline.h"
#include "compiler/frontend/compile_source.h"
#include "compiler/frontend/executable.h"
#include "compiler/frontend/kept_source.h"
#include "compiler/frontend/options.h"
#include "compiler/level0/pipeline.h"
#include "compiler/spirv/export.h"
#include "compiler/spirv/import.h"
#include "compiler/spirv/module.h"
#include "compiler/vulkan/pipeline.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace weftc {
namespace {

void reportNoMemory(void *, const char *, bool) {
  if (std::new_handler handler = std::get_new_handler()) handler();
  std::abort();
}

/// Answers one request, in a context of its own so that nothing piles up in a long-lived process.
class Job {
public:
  explicit Job(CodeFormat format) : format_(format) {
    context_.setDiscardValueNames(format == CodeFormat::SharedObject);
    context_.setDiagnosticHandlerCallBack(logError, this);
  }

  weft::Reply run(const weft::Request &request) {
    try {
      std::visit([this](const auto &question) { answer(question); }, request);
      reply_.outcome = failed_ ? weft::Outcome::Failure : weft::Outcome::Success;
    } catch (const OptionError &error) {
      fail(weft::Outcome::InvalidOptions, error);
    } catch (const std::exception &error) {
      fail(weft::Outcome::Failure, error);
    }
    return std::move(reply_);
  }

private:
  void fail(weft::Outcome outcome, const std::exception &error) {
    reply_.outcome = outcome;
    reply_.log += std::string("error: ") + error.what() + "\n";
  }

  static void logError(const DiagnosticInfo *diagnostic, void *self) {
    if (diagnostic->getSeverity() != DS_Error) return;
    auto &job = *static_cast<Job *>(self);
    raw_string_ostream log(job.reply_.log);
    DiagnosticPrinterRawOStream printer(log);
    diagnostic->print(printer << "error: ");
    log << "\n";
    job.failed_ = true;
  }

  void answer(const weft::CompileRequest &request) {
    std::unique_ptr<Module> module = compileSource(request, context_, reply_);
    if (module)
      finish(*module, request.kind);
    else
      failed_ = true;
  }

  void answer(const weft::InspectRequest &request) { reply_.constants = SpirvModule(request.spirv).constants(); }

  void answer(const weft::ImportRequest &request) { finish(*importSpirv(request, context_), request.kind); }

  void answer(const weft::LinkRequest &request) {
    LinkOptions options = parseLinkOptions(request.options);
    Module program("program", context_);
    Linker linker(program);
    for (const weft::Bytes &input : request.inputs)
      if (linker.linkInModule(readBitcode(input, context_))) return;
    finish(program, options.createLibrary ? weft::ModuleKind::Library : weft::ModuleKind::Executable);
  }

  void answer(const weft::GenerateRequest &request) {
    if (std::holds_alternative<weft::CpuTarget>(request.target))
      reply_.code = generateForCpu(request, format_, context_, reply_.log);
    else if (std::holds_alternative<weft::CudaTarget>(request.target))
      reply_.code = generateForCuda(request, format_, context_);
    else if (std::holds_alternative<weft::VulkanTarget>(request.target))
      reply_.code = generateForVulkan(request, format_, context_);
    else if (std::holds_alternative<weft::Level0Target>(request.target))
      reply_.code = generateForLevel0(request, format_, context_);
    else
      reply_.code = {
          .image = exportSpirv(*readBitcode(request.bitcode, context_), weft::spirv::writtenMinorVersion, format_)};
  }

  void answer(const weft::SourceRequest &request) {
    reply_.sources = keptSources(*readBitcode(request.bitcode, context_));
  }

  void finish(Module &module, weft::ModuleKind kind) {
    if (kind == weft::ModuleKind::Executable)
      reply_.module = finishExecutable(module);
    else
      reply_.module = {.kind = kind, .bitcode = writeBitcode(module)};
  }

  CodeFormat format_;
  LLVMContext context_;
  weft::Reply reply_;
  bool failed_ = false;
};

} // namespace

uint32_t lanesOf(const std::string &cpu) { return Cpu::named(cpu).vectors().lanes(); }

weft::Reply answer(const weft::Request &request, CodeFormat format) {
  // LLVM's containers use malloc, and would abort.
  [[maybe_unused]] static const bool installed = (install_bad_alloc_error_handler(reportNoMemory), true);
  return Job(format).run(request);
}

} // namespace weftc
