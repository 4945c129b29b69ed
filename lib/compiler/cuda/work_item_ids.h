#pragma once

#include "binary/kernel_code.h"

namespace llvm {
class Function;
}

namespace weftc {

/// Answers the work-item primitives, and those for a sub-group's width and ids, from the special registers and the
/// launch. A sub-group is a warp.
void lowerThreadIds(llvm::Function &entry, const weft::Specialization &specialization);

} // namespace weftc
