// printf writes records, which the host formats once the kernel has ended. See `abi::GpuLaunch::printRecords`.
#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Also gathers the kernel's strings into one variable, where the host can find what the records point to.
void lowerCudaPrintCalls(llvm::Function &entry);

} // namespace weftc
