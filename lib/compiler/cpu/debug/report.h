// What `weftc --report` says.
#pragma once

#include "compiler/cpu/regions/vectorize_region.h"

namespace weftc {

/// Notes where the work-items of a tile part ways, in a function that is about to be linearised.
void remarkOnControlFlow(llvm::Function &scalar, Remarks &remarks);

/// `reasons` says why code is not widened, if some is not.
std::string writeReport(const llvm::DISubprogram *source, llvm::StringRef kernel, llvm::ArrayRef<RegionCode> regions,
                        llvm::ArrayRef<std::string> reasons);

} // namespace weftc
