#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Removes the invalid instructions that only give a second id to a value or a type, and makes their users take the
/// first: a conversion to the type that the value already has, and a vector of one element, which becomes a scalar.
std::vector<uint32_t> removeAliases(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
