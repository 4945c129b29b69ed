// Another vendor's driver cannot take Weft's IR. For its sake a module can carry its source, through links and
// binaries.
#pragma once

#include "binary/compiler_protocol.h"
#include "compiler/frontend/options.h"

#include <clang/Lex/PPCallbacks.h>

namespace llvm {
class Module;
}

namespace weftc {

/// Watches the preprocessor, to put each header in the place of its `#include`. Macros and conditions stay as they are,
/// for the other compiler to judge.
std::unique_ptr<clang::PPCallbacks> createIncludeInliner(const clang::SourceManager &files, std::string &result);

void keepSource(llvm::Module &module, llvm::StringRef text, const CompileOptions &options);

/// Those of all the objects that the module was linked from.
std::vector<weft::SourceUnit> keptSources(const llvm::Module &module);

} // namespace weftc
