#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace weftc {

/// Takes out debug information, and the extensions that only advise an optimiser. This comes before any parsing:
/// SPIRV-Tools does not know the newer ones, and the debug information of real producers is often malformed. The words
/// start with a header, and may be anything after that.
std::vector<uint32_t> withoutHints(llvm::ArrayRef<uint32_t> module);

} // namespace weftc
