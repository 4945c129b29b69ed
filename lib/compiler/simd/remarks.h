#pragma once

#include <llvm/IR/DebugLoc.h>

#include <vector>

namespace weftc {

/// What makes widened code slower than it could be.
enum class Hindrance { Gather, Scatter, Atomic, Print, Irregular, Division, Branch, Loop, Wait };

struct Remark {
  Hindrance hindrance;
  llvm::DebugLoc location;
};

using Remarks = std::vector<Remark>;

} // namespace weftc
