#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Gives each load and store whose address has a stride, or a fixed pattern of offsets, a scalar base address, through
/// `Marker::Strided`. Where the stride is certain, the address of each lane is no longer computed. `span` is the number
/// of lanes in a row.
void markStridedAddresses(llvm::Function &function, unsigned span);

} // namespace weftc
