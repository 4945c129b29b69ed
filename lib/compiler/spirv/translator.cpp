#include "compiler/spirv/translator.h"

#include "compiler/common/compile_error.h"
#include "compiler/spirv/words.h"

#include <dlfcn.h>
#include <llvm/ADT/ScopeExit.h>

#include <map>
#include <sstream>
#include <unordered_map>

using namespace llvm;

namespace weftc {
namespace {

/// The library comes without headers. This has the layout of `SPIRV::TranslatorOpts` in LLVMSPIRVOpts.h, which is the
/// same in all releases for LLVM 22.
struct TranslatorOptions {
  uint32_t latestVersion = 0x10600;
  std::map<uint32_t, std::optional<bool>> extensions;
  bool promotesVariables = false, namesArguments = true;
  std::unordered_map<uint32_t, uint64_t> constants;
  uint32_t instructionSet = 0;
  uint32_t builtins = 1; ///< Those of OpenCL C 2.0.
  uint32_t contraction = 0;
  std::optional<SmallVector<StringRef, 4>> unknownIntrinsics;
  bool extraDebugExpressions = false;
  uint32_t debugFormat = 1;
  bool writesMad = true, keepsArgumentTypes = false, functionsHaveAddressSpace = false, keepsAuxiliaryData = false;
  std::array<std::optional<uint32_t>, 4> variantTarget;
  std::vector<uint32_t> variantFeatures, variantCapabilities;
  std::string variantOutput;
  bool specializesVariants = false;
  uint32_t builtinFormat = 0;
  bool usesBackEnd = false;
};

class Translator {
public:
  explicit Translator(const std::string &path) {
    if (path.empty()) throw CompileError("the translator from SPIR-V is not installed");
    library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library_) throw CompileError(Twine("cannot load the translator from SPIR-V: ") + dlerror());
    find<void(TranslatorOptions *)>("_ZN5SPIRV14TranslatorOpts19enableAllExtensionsEv")(&options_);
    // Its messages would name lines of its own source.
    *find<bool>("_ZN5SPIRV34SPIRVDbgErrorMsgIncludesSourceInfoE") = false;
  }

  std::unique_ptr<Module> read(std::istream &input, LLVMContext &context) const {
    auto *readSpirv = find<bool(LLVMContext &, const TranslatorOptions &, std::istream &, Module *&, std::string &)>(
        "_ZN4llvm9readSpirvERNS_11LLVMContextERKN5SPIRV14TranslatorOptsERSiRPNS_6ModuleE"
        "RNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
    Module *module = nullptr;
    std::string error;
    if (!readSpirv(context, options_, input, module, error))
      throw CompileError("the translator from SPIR-V failed: " + error);
    return std::unique_ptr<Module>(module);
  }

private:
  template <class Type> Type *find(const char *name) const {
    void *address = dlsym(library_, name);
    if (!address) throw CompileError(Twine("the translator from SPIR-V lacks ") + name);
    return reinterpret_cast<Type *>(address);
  }

  void *library_;
  TranslatorOptions options_;
};

} // namespace

std::unique_ptr<Module> translateFromSpirv(ArrayRef<uint32_t> words, const std::string &library, LLVMContext &context) {
  static const Translator translator(library);
  std::istringstream input(bytesOf(words).str());
  // It finds some values by their names.
  bool discardsNames = context.shouldDiscardValueNames();
  context.setDiscardValueNames(false);
  scope_exit restore([&] { context.setDiscardValueNames(discardsNames); });
  return translator.read(input, context);
}

} // namespace weftc
