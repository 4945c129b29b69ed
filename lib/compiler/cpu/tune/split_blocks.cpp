#include "compiler/cpu/tune/split_blocks.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace weftc {
namespace {

/// Far beyond what a core reorders, so that a cut costs nothing at run time.
constexpr unsigned pieceLength = 1500;

} // namespace

void splitLongBlocks(Function &function) {
  SmallVector<Instruction *> cuts;
  for (BasicBlock &block : function) {
    unsigned length = 0;
    for (Instruction &instruction : make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))
      if (++length % pieceLength == 0) cuts.push_back(&instruction);
  }
  // From the end, so that each instruction moves once. Blocks whose address is taken are not joined again.
  for (Instruction *cut : reverse(cuts)) BlockAddress::get(cut->getParent()->splitBasicBlock(cut));
}

} // namespace weftc
