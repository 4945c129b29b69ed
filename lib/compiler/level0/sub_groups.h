// Level Zero's SPIR-V always has the sub-group functions of OpenCL C 3.0, and Intel's shuffle. Those of the extensions
// come from lib/kernel, which needs only a shuffle and a ballot.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/Function.h>

namespace weftc {

bool isExtendedSubGroupFunction(const llvm::Function &builtin);

/// Deletes the bodies of the other sub-group functions, which come along from the same files of the library.
void leaveCoreSubGroupFunctions(llvm::Module &module);

/// Also fixes the size of sub-groups if the kernel uses them, since the application may ask for it before the GPU's
/// compiler has chosen one. All calls must have been inlined, and the built-ins' bodies deleted.
void lowerLevel0SubGroups(llvm::Function &entry, const weft::Level0Target &target);

inline constexpr const char *subGroupSizeKind = "intel_reqd_sub_group_size";

} // namespace weftc
