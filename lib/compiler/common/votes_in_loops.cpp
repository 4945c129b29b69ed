#include "compiler/common/votes_in_loops.h"

#include "compiler/common/ir.h"
#include "compiler/common/sub_group_primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

/// Judged by parts of the mangled name; a false match only costs speed.
bool isVote(const Function &function) {
  constexpr StringRef parts[] = {"sub_group_non_uniform_", "sub_group_clustered_reduce_", "sub_group_broadcast_first",
                                 "16sub_group_ballot", "sub_group_elect"};
  return function.isDeclaration() && any_of(parts, [&](StringRef part) { return function.getName().contains(part); });
}

/// Adds the calls that lead to `function`, directly or not.
void addCallsTo(Function &function, SetVector<CallInst *> &calls) {
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user); call && calls.insert(call)) addCallsTo(*call->getFunction(), calls);
}

/// False, but that is not known until widening, and no pass moves, copies or bypasses it.
Value *createOpaqueFalse(Instruction &place) {
  IRBuilder<> builder(&place);
  FunctionCallee ballot =
      place.getModule()->getOrInsertFunction(ballotPrimitive, builder.getInt32Ty(), builder.getInt1Ty());
  // On the declaration, since InstCombine takes the attribute from a call whose callee lacks it.
  cast<Function>(ballot.getCallee())->setConvergent();
  return builder.CreateIsNotNull(builder.CreateCall(ballot, builder.getFalse()));
}

/// A way back to the header that is never taken makes the call part of the loop.
void addBackEdge(CallInst &vote, BasicBlock &header) {
  BasicBlock *block = vote.getParent(), *rest = block->splitBasicBlock(vote.getNextNode());
  Instruction *jump = block->getTerminator();
  BranchInst::Create(&header, rest, createOpaqueFalse(*jump), block);
  jump->eraseFromParent();
  for (PHINode &phi : header.phis()) phi.addIncoming(&phi, block);
}

void keepInLoops(Function &function, const SetVector<CallInst *> &votes) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SetVector<Instruction *> branches;
  SmallVector<std::pair<CallInst *, BasicBlock *>> strays;
  for (Loop *loop : loops.getLoopsInPreorder()) {
    BasicBlock *header = loop->getHeader();
    // The loop's text ends with its last block.
    BasicBlock &last = *find_if(reverse(function), [&](BasicBlock &block) { return loop->contains(&block); });
    for (BasicBlock &block : make_range(header->getIterator(), std::next(last.getIterator())))
      for (Instruction &instruction : block) {
        auto *vote = dyn_cast<CallInst>(&instruction);
        if (!votes.contains(vote) || !dominators.dominates(header, &block)) continue;
        if (!loop->contains(&block)) {
          strays.emplace_back(vote, header);
          continue;
        }
        // The path from the vote may set a flag that ends the loop. It must not be led straight to the exit.
        for (BasicBlock *other : loop->blocks())
          if (other->getTerminator()->getNumSuccessors() > 1) branches.insert(other->getTerminator());
      }
  }
  for (Instruction *branch : branches) createOpaqueFalse(*branch);
  for (auto [vote, header] : strays) addBackEdge(*vote, *header);
}

} // namespace

void keepVotesInLoops(Module &module) {
  SetVector<CallInst *> votes;
  for (Function &function : module)
    if (isVote(function)) addCallsTo(function, votes);
  SetVector<Function *> callers;
  for (CallInst *vote : votes) callers.insert(vote->getFunction());
  for (Function *caller : callers) keepInLoops(*caller, votes);
}

} // namespace weftc
