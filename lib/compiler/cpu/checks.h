// The compiler's half of checked mode. lib/binary/check_abi.h has what it agrees on with the driver.
#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Guards each access and barrier of a kernel that has been inlined into and not yet optimised, since the optimiser
/// may drop what is out of bounds.
void insertChecks(llvm::Function &kernel);

/// Points the checks of the item function to the launch's `abi::Checks`.
void connectChecks(llvm::Function &item);

} // namespace weftc
