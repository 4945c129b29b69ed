#pragma once

namespace llvm {
class Module;
}

namespace weftc {

/// Goes from SPIR's numbering to NVPTX's. Global and local keep their numbers. Generic becomes 0, as private is, and
/// constant becomes global, read through the cache for data that does not change: a `constant` argument is any buffer.
/// Every function and variable is replaced by one of the same name.
void mapAddressSpaces(llvm::Module &module, bool constantsAreFinal);

} // namespace weftc
