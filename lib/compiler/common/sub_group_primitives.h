// The functions through which the built-in library asks every target for the work of a sub-group.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace weftc {

inline constexpr llvm::StringRef ballotPrimitive = "__weft_ballot", shufflePrimitive = "__weft_shuffle",
                                 longShufflePrimitive = "__weft_shuffle_long",
                                 subGroupBarrierPrimitive = "__weft_sub_group_barrier";

} // namespace weftc
