// The build options that loosen or tighten floating-point arithmetic. The stored IR has each as an attribute of the
// functions that were built with it, since a program may be linked from parts with different options.
#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

inline constexpr llvm::StringRef relaxedMathOption = "-cl-fast-relaxed-math";
inline constexpr llvm::StringRef unsafeMathOption = "-cl-unsafe-math-optimizations";
inline constexpr llvm::StringRef flushDenormalsOption = "-cl-denorms-are-zero";
inline constexpr llvm::StringRef correctRoundingOption = "-cl-fp32-correctly-rounded-divide-sqrt";
inline constexpr llvm::StringRef mathOptions[] = {correctRoundingOption, relaxedMathOption,      unsafeMathOption,
                                                  flushDenormalsOption,  "-cl-finite-math-only", "-cl-no-signed-zeros",
                                                  "-cl-mad-enable"};

/// `options` are among `mathOptions`.
void recordMathOptions(llvm::Module &module, llvm::ArrayRef<std::string> options);

/// Those with which every function of the module was built. It comes before the built-ins are linked.
llvm::SmallVector<llvm::StringRef> commonMathOptions(const llvm::Module &module);

// These judge by the common options.
bool hasUnsafeMath(const llvm::Module &module);
bool mayFlushDenormals(const llvm::Module &module);

} // namespace weftc
