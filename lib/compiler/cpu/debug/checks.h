// The compiler's half of checked mode. lib/binary/check_abi.h has what it agrees on with the driver.
#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Guards each access and barrier of a kernel that has been inlined into and not yet optimised, since the optimiser
/// may drop what is out of bounds. With `mayWait`, each access that could poll also asks whether the launch has failed.
void insertChecks(llvm::Function &kernel, bool mayWait);

/// Points the checks of the item function to the launch's `abi::Checks`.
void connectChecks(llvm::Function &item);

} // namespace weftc
