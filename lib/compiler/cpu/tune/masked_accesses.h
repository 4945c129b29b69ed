#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// For processors on which a masked store takes as long as twenty plain ones. Local and scratch memory belong to one
/// thread, so there the store becomes a load, a blend and a plain store. Elsewhere a constant mask gets a store for
/// each lane, and a full one a plain store.
void avoidMaskedStores(llvm::Function &function);

/// For processors that cannot load or store under a mask, where LLVM would branch for each lane. Stores are treated as
/// above, and under any other mask the idle lanes store to the stack. A load reads the whole vector, unless that
/// reaches into a second page.
void emulateMaskedAccesses(llvm::Function &function);

} // namespace weftc
