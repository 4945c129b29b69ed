#include "compiler/frontend/compile_source.h"

#include "binary/language.h"
#include "compiler/common/assembler_options.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/debug_info.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/extra_builtins.h"
#include "compiler/frontend/kept_source.h"
#include "compiler/frontend/options.h"
#include "compiler/frontend/ptx_constraints.h"
#include "compiler/frontend/source_files.h"

#include <clang/Basic/OpenCLOptions.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace weftc {
namespace {

class ClockWatcher : public clang::PPCallbacks {
public:
  explicit ClockWatcher(bool &repeatable) : repeatable_(repeatable) {}

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *) override {
    if (is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__"}, name.getIdentifierInfo()->getName()))
      repeatable_ = false;
  }

private:
  bool &repeatable_;
};

class EmitAction : public clang::EmitLLVMOnlyAction {
public:
  /// Unless `wholeText` is null, it gets the source with its headers.
  EmitAction(LLVMContext &context, const weft::Language &language, bool &repeatable, std::string *wholeText)
      : EmitLLVMOnlyAction(&context), language_(language), repeatable_(repeatable), wholeText_(wholeText) {}

  bool BeginInvocation(clang::CompilerInstance &compiler) override {
    if (is_contained(language_.features, weft::inlinePtxExtension)) allowPtxConstraints(compiler);
    return true;
  }

  bool BeginSourceFileAction(clang::CompilerInstance &compiler) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(repeatable_));
    if (wholeText_)
      compiler.getPreprocessor().addPPCallbacks(createIncludeInliner(compiler.getSourceManager(), *wholeText_));
    declareExtraBuiltins(compiler, language_);
    return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
  }

private:
  const weft::Language &language_;
  bool &repeatable_;
  std::string *wholeText_;
};

void addLanguageArguments(std::vector<std::string> &arguments, const weft::Language &language, StringRef standard) {
  // Clang does not know this version, which adds only what 3.0 has as extensions.
  if (standard == "CL3.1") {
    if (language.version < 310) throw CompileError("the device does not support OpenCL C 3.1");
    standard = "CL3.0";
    append_values(arguments, "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310");
  }
  if (language.version >= 310) arguments.emplace_back("-DCL_VERSION_3_1=310");
  arguments.push_back("-cl-std=" + standard.str());
  arguments.push_back("-D__OPENCL_VERSION__=" + std::to_string(language.version));
  arguments.emplace_back(is_contained(language.features, "__opencl_c_images") ? "-D__IMAGE_SUPPORT__=1"
                                                                              : "-U__IMAGE_SUPPORT__");
  bool hasFeatureMacros = standard == "CL3.0" || standard == "CLC++2021";
  clang::OpenCLOptions known;
  std::string extensions = "-cl-ext=-all";
  for (const std::string &feature : language.features) {
    // An extension defines these in every version, and Clang hides its functions without them.
    const bool isOfExtension = feature.starts_with("__opencl_c_integer_dot_product_");
    if (known.isKnown(feature)) extensions += ",+" + feature;
    if (isOfExtension || (!known.isKnown(feature) && (hasFeatureMacros || !feature.starts_with("__opencl_c_"))))
      arguments.push_back("-D" + feature + "=1");
  }
  arguments.push_back(extensions);
  if (is_contained(language.features, weft::inlinePtxExtension)) arguments.emplace_back("-Dasm=__asm__");
  if (standard.starts_with("CL1.")) append_range(arguments, backportArguments(language));
}

void addDebugArguments(std::vector<std::string> &arguments, const weft::CompileRequest &request, bool isDebuggable) {
  bool checks = request.inspection == weft::Inspection::Checks;
  if (!isDebuggable && request.inspection == weft::Inspection::None) return;
  append_values(arguments, isDebuggable || checks ? "-debug-info-kind=standalone" : "-debug-info-kind=line-tables-only",
                "-dwarf-version=5");
  // An index or a pointer that was never set is then out of bounds, and not whatever suits the optimiser.
  if (checks) arguments.emplace_back("-ftrivial-auto-var-init=pattern");
  if (isDebuggable && !checks) arguments.push_back("-fdebug-compilation-dir=" + request.directory);
  if (!checks && !request.sourcePath.empty())
    arguments.push_back(std::string("-fdebug-prefix-map=") + sourcePath + "=" + request.sourcePath);
}

std::vector<std::string> clangArguments(const weft::CompileRequest &request, const CompileOptions &options) {
  // -O2 only makes Clang emit IR that is meant to be optimised. Without it, inline functions would have no body.
  std::vector<std::string> arguments{"-triple",
                                     "spir64-unknown-unknown",
                                     "-O2",
                                     "-disable-llvm-passes",
                                     "-relaxed-aliasing",
                                     "-fno-builtin",
                                     "-ffp-contract=on",
                                     "-nostdsysteminc",
                                     "-nobuiltininc",
                                     "-fdeclare-opencl-builtins",
                                     "-include",
                                     languageHeaderPath,
                                     "-cl-kernel-arg-info",
                                     "-discard-value-names",
                                     "-disable-llvm-verifier",
                                     "-ferror-limit",
                                     "20",
                                     "-Wno-unknown-attributes"};
  // Vendors' compilers, and Clang before it made errors of them, only warn of these, and kernels have come to rely on
  // it.
  if (!is_contained(options.clangArguments, "-Werror"))
    for (const char *warning : {"incompatible-pointer-types", "int-conversion", "implicit-int"})
      arguments.push_back(std::string("-Wno-error=") + warning);
  addLanguageArguments(arguments, request.language, options.standard);
  addDebugArguments(arguments, request, options.isDebuggable);
  append_range(arguments, options.clangArguments);
  append_values(arguments, "-I.", "-x", options.standard.starts_with("CLC++") ? "clcpp" : "cl", sourcePath);
  return arguments;
}

/// OpenCL C 2.0 has these whatever the device offers.
void refuseAbsentFeatures(const Module &module, const weft::Language &language) {
  for (auto [feature, part] : {std::pair{"__opencl_c_device_enqueue", enqueuePrefix},
                               {"__opencl_c_pipes", "__read_pipe_"},
                               {"__opencl_c_pipes", "__write_pipe_"}})
    if (!is_contained(language.features, feature) &&
        any_of(module, [&](const Function &function) { return function.getName().starts_with(part); }))
      throw CompileError(Twine("the program needs ") + feature + ", which the device does not have");
}

/// The targets decide what to inline, and no library offers another definition of a C99 inline function.
void normalizeFunctions(Module &module, bool isDebuggable) {
  for (Function &function : module) {
    if (isDebuggable && !function.isDeclaration()) function.addFnAttr(debuggableAttribute);
    if (function.hasAvailableExternallyLinkage()) function.setLinkage(GlobalValue::LinkOnceODRLinkage);
    if (function.hasFnAttribute(Attribute::NoInline) && !function.hasOptNone())
      function.addFnAttr(noInlineHintAttribute);
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
  }
}

} // namespace

std::unique_ptr<Module> compileSource(const weft::CompileRequest &request, LLVMContext &context, weft::Reply &reply) {
  CompileOptions options = parseCompileOptions(request.options, request.language);
  std::vector<std::string> arguments = clangArguments(request, options);
  auto pointers = map_to_vector(arguments, [](const std::string &argument) { return argument.c_str(); });

  raw_string_ostream log(reply.log);
  clang::DiagnosticOptions plain;
  clang::TextDiagnosticPrinter printer(log, plain);
  clang::DiagnosticsEngine optionDiagnostics(clang::DiagnosticIDs::create(), plain, &printer, false);
  clang::CompilerInstance compiler;
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, optionDiagnostics))
    throw OptionError("invalid build options");
  compiler.setVirtualFileSystem(sourceFiles(request, reply.dependencies));
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  compiler.setVerboseOutputStream(nulls());

  std::string wholeText;
  EmitAction action(context, request.language, reply.repeatable, request.keepsSource ? &wholeText : nullptr);
  if (!compiler.ExecuteAction(action)) return nullptr;
  std::unique_ptr<Module> module = action.takeModule();
  if (!module) return nullptr;
  refuseAbsentFeatures(*module, request.language);
  removeAnnotations(*module);
  repairBlocksAndHandles(*module);
  normalizeFunctions(*module, options.isDebuggable);
  recordMathOptions(*module, options.mathOptions);
  if (options.assembler) recordAssemblerOptions(*module, *options.assembler);
  if (is_contained(request.language.features, weft::inlinePtxExtension)) wrapInlinePtx(*module);
  reply.needsSourceFile = options.isDebuggable;
  if (request.keepsSource) keepSource(*module, wholeText, options);
  return module;
}

} // namespace weftc
