#include "compiler/common/builtin_library.h"

#include "compiler/common/bitcode.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/embedded_files.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/opaque_types.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Object/Archive.h>

using namespace llvm;

namespace weftc {
namespace {

class Library {
public:
  Library() : archive_(orThrow(object::Archive::create(MemoryBufferRef(builtinArchive(), "built-ins")))) {
    symbols_.reserve(archive_->getNumberOfSymbols());
    for (const object::Archive::Symbol &symbol : archive_->symbols()) symbols_.try_emplace(symbol.getName(), symbol);
  }

  bool defines(StringRef name) const { return symbols_.contains(name); }
  StringRef memberDefining(StringRef name) const { return orThrow(orThrow(symbols_.at(name).getMember()).getBuffer()); }

private:
  std::unique_ptr<object::Archive> archive_;
  DenseMap<StringRef, object::Archive::Symbol> symbols_;
};

const Library &library() {
  static const Library instance;
  return instance;
}

} // namespace

bool isBuiltin(StringRef name) {
  constexpr StringRef lowered[] = {"printf", "__to_global", "__to_local", "__to_private"};
  return is_contained(lowered, name) || convertsOpaqueValue(name) || name.starts_with("__weft_matrix_") ||
         standsForPtx(name) || library().defines(name);
}

FunctionType *builtinType(StringRef name, LLVMContext &context) {
  if (!library().defines(name)) return nullptr;
  return readLazily(library().memberDefining(name), context)->getFunction(name)->getFunctionType();
}

void linkBuiltins(Module &module, function_ref<bool(const Function &)> isWanted) {
  auto isMissing = [&](const GlobalObject &object) {
    const auto *function = dyn_cast<Function>(&object);
    return object.isDeclaration() && library().defines(object.getName()) &&
           (!isWanted || !function || isWanted(*function));
  };
  while (true) {
    auto objects = module.global_objects();
    auto missing = find_if(objects, isMissing);
    if (missing == objects.end()) return;
    linkNeeded(module, library().memberDefining(missing->getName()));
  }
}

} // namespace weftc
