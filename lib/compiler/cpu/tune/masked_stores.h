#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// For processors on which a masked store takes as long as twenty plain ones. Local and scratch memory belong to one
/// thread, so there the store becomes a load, a blend and a plain store. Elsewhere a constant mask gets a store for
/// each lane, and a full one a plain store.
void avoidMaskedStores(llvm::Function &function);

} // namespace weftc
