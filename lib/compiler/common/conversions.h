#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// OpenCL gives some value for a number beyond an integer's range, where LLVM would make all that follows undefined.
void defineConversions(llvm::Function &function);

} // namespace weftc
