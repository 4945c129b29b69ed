#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Makes each entry point list the variables that it uses, once each. The translator leaves out those that it adds
/// itself, such as the zeros from which it copies in place of a `memset`.
std::vector<uint32_t> repairInterfaces(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
