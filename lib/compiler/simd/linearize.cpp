#include "compiler/simd/linearize.h"

#include "compiler/common/ir.h"
#include "compiler/simd/divergence.h"
#include "compiler/simd/markers.h"
#include "compiler/simd/normalize.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <set>

using namespace llvm;

namespace weftc {
namespace {

/// A block this small costs less than the test and the mispredictions of skipping it.
constexpr unsigned maxUnguardedInstructions = 12;

/// Visits the nodes in order. Wherever lanes wait for a later node, that node is pending, and each edge is redirected
/// to the earliest node that is pending or is its target. Masks and phis become variables meanwhile.
class Linearizer {
public:
  explicit Linearizer(Function &function)
      : function_(function), divergence_(function), order_(divergence_.order()), states_(order_.end() + 1),
        builder_(function.getContext()) {}

  void run() {
    for (State &state : states_) state.entry = newBlock();
    newEntryBlock(function_).setSuccessor(0, states_[0].entry);
    for (unsigned node = 0; node < order_.end(); node++)
      if (order_[node].block) createVariables(node);

    for (unsigned node = 0; node < order_.end(); node++) {
      if (order_[node].block)
        leaveBlock(node, enterBlock(node));
      else
        closeLoop(node);
    }
    createPlainReturn(*states_.back().entry);

    for (PHINode *phi : phiVariables_.keys()) phi->eraseFromParent();
    EliminateUnreachableBlocks(function_);
    DominatorTree dominators(function_);
    PromoteMemToReg(variables_, dominators);
  }

private:
  using Nodes = std::set<unsigned>;

  struct State {
    BasicBlock *entry = nullptr;
    Nodes pending;         ///< Later nodes that lanes may be waiting for when this one is entered.
    bool deferred = false; ///< It may be entered although no lane is bound for it.
    SmallSetVector<Value *, 2> incomingMasks;
    AllocaInst *maskVariable = nullptr; ///< Null where the mask is known to be the dominator's.
    Value *mask = nullptr;
  };

  BasicBlock *newBlock() { return BasicBlock::Create(function_.getContext(), "", &function_); }

  bool isHeader(unsigned node) const { return order_.loops().isLoopHeader(order_[node].block); }

  AllocaInst *newVariable(Type *type) {
    return variables_.emplace_back(new AllocaInst(type, 0, "", function_.front().begin()));
  }

  void createVariables(unsigned node) {
    const BlockOrder::Node &current = order_[node];
    auto resetAtDominator = [&](AllocaInst *variable, Constant *value) {
      IRBuilder<>(order_[current.dominator].block->getTerminator()).CreateStore(value, variable);
    };
    bool inherits = isHeader(node) ? !divergence_.splits(order_.tailOf(current.loop))
                                   : order_.postDominates(node, current.dominator);
    if (!inherits)
      resetAtDominator(states_[node].maskVariable = newVariable(builder_.getInt1Ty()), builder_.getFalse());

    IRBuilder<> top(current.block, current.block->getFirstNonPHIIt());
    for (PHINode &phi : current.block->phis()) {
      AllocaInst *variable = phiVariables_[&phi] = newVariable(phi.getType());
      resetAtDominator(variable, PoisonValue::get(phi.getType()));
      phi.replaceAllUsesWith(top.CreateLoad(phi.getType(), variable));
    }
  }

  /// Works out the block's mask, and skips the block if that is empty. Returns whether it may run all the same.
  bool enterBlock(unsigned node) {
    State &state = states_[node];
    BasicBlock *block = order_[node].block;
    builder_.SetInsertPoint(state.entry);
    if (node == 0) {
      state.mask = builder_.getTrue();
    } else if (!state.maskVariable) {
      state.mask = states_[order_[node].dominator].mask;
    } else if (isHeader(node)) {
      state.mask = builder_.CreateLoad(builder_.getInt1Ty(), state.maskVariable);
      builder_.CreateStore(builder_.getFalse(), state.maskVariable);
      state.pending.insert(order_.tailOf(order_[node].loop));
    } else if (!state.deferred && state.incomingMasks.size() == 1) {
      state.mask = state.incomingMasks.front();
    } else {
      state.mask = builder_.CreateLoad(builder_.getInt1Ty(), state.maskVariable);
    }

    bool mayBeEmpty = state.maskVariable && state.deferred && lanesMayBeElsewhere(node);
    bool guarded = mayBeEmpty && !isHarmless(node);
    if (guarded)
      builder_.CreateCondBr(createMarker(builder_, Marker::Any, state.mask), block, route(state.pending, {}));
    else
      builder_.CreateBr(block);
    builder_.SetInsertPoint(block, block->getFirstNonPHIIt());
    createMarker(builder_, Marker::Mask, state.mask);
    return mayBeEmpty && !guarded;
  }

  /// Whether any of the lanes that entered this round of the loop could be waiting for another node.
  bool lanesMayBeElsewhere(unsigned node) const {
    const Nodes &pending = states_[node].pending;
    return !pending.empty() && (!order_[node].loop || *pending.begin() <= order_.tailOf(order_[node].loop));
  }

  /// Whether the block is cheap, and changes nothing when no lane is active.
  bool isHarmless(unsigned node) const {
    const BlockOrder::Node &current = order_[node];
    if (current.successors.size() != 1 || !divergence_.joins(current.successors[0])) return false;
    auto body = make_range(current.block->getFirstNonPHIIt(), current.block->getTerminator()->getIterator());
    unsigned cost = 0;
    return all_of(body, [&](Instruction &instruction) {
      if (isa_and_nonnull<AllocaInst>(getLoadStorePointerOperand(&instruction))) return true;
      return ++cost <= maxUnguardedInstructions && !instruction.mayReadOrWriteMemory() &&
             isSafeToSpeculativelyExecute(&instruction);
    });
  }

  void leaveBlock(unsigned node, bool mayBeEmpty) {
    const BlockOrder::Node &current = order_[node];
    State &state = states_[node];
    Instruction *terminator = current.block->getTerminator();
    if (isa<ReturnInst>(terminator) && state.pending.empty()) return;
    Value *condition = current.successors.size() == 2 ? cast<BranchInst>(terminator)->getCondition() : nullptr;
    terminator->eraseFromParent();
    builder_.SetInsertPoint(current.block);

    if (condition && !divergence_.splits(node)) {
      std::array edges{newBlock(), newBlock()};
      builder_.CreateCondBr(condition, edges[0], edges[1]);
      for (auto [edge, target] : zip(edges, current.successors)) {
        builder_.SetInsertPoint(edge);
        sendLanes(node, target, state.mask);
        builder_.CreateBr(route(state.pending, target));
      }
      return;
    }
    for (auto [side, target] : enumerate(current.successors)) {
      // A select, not an `and`: the condition may be poison in idle lanes.
      Value *taken = condition && side == 1 ? builder_.CreateNot(condition) : condition;
      sendLanes(node, target, taken ? builder_.CreateLogicalAnd(state.mask, taken) : state.mask);
    }
    if (condition || mayBeEmpty) {
      state.pending.insert(current.successors.begin(), current.successors.end());
      builder_.CreateBr(route(state.pending, {}));
    } else {
      builder_.CreateBr(route(state.pending, current.successors[0]));
    }
  }

  void closeLoop(unsigned tail) {
    State &state = states_[tail], &header = states_[order_.indexOf(order_[tail].loop->getHeader())];
    builder_.SetInsertPoint(state.entry);
    if (!divergence_.splits(tail)) {
      builder_.CreateBr(header.entry);
      return;
    }
    state.pending.insert(order_[tail].successors.begin(), order_[tail].successors.end());
    Value *live = builder_.CreateLoad(builder_.getInt1Ty(), header.maskVariable);
    builder_.CreateCondBr(createMarker(builder_, Marker::Any, live), header.entry, route(state.pending, {}));
  }

  /// Hands the lanes in `mask`, and their values for the target's phis, over an edge of the original graph.
  void sendLanes(unsigned from, unsigned to, Value *mask) {
    if (to == order_.end()) return;
    if (!order_[to].block) to = order_.indexOf(order_[to].loop->getHeader());
    states_[to].incomingMasks.insert(mask);
    if (AllocaInst *variable = states_[to].maskVariable)
      builder_.CreateStore(builder_.CreateOr(builder_.CreateLoad(builder_.getInt1Ty(), variable), mask), variable);
    for (PHINode &phi : order_[to].block->phis()) {
      AllocaInst *variable = phiVariables_[&phi];
      Value *value = phi.getIncomingValueForBlock(order_[from].block);
      if (divergence_.joins(to))
        value = builder_.CreateSelect(mask, value, builder_.CreateLoad(phi.getType(), variable));
      builder_.CreateStore(value, variable);
    }
  }

  /// Where control goes next when lanes may wait for `pending`, and the active lanes are surely bound for `target`.
  BasicBlock *route(Nodes pending, std::optional<unsigned> target) {
    bool waited = target && !pending.insert(*target).second;
    unsigned next = pending.extract(pending.begin()).value();
    states_[next].deferred |= next != target || waited;
    states_[next].pending.merge(pending);
    return states_[next].entry;
  }

  Function &function_;
  Divergence divergence_;
  const BlockOrder &order_;
  std::vector<State> states_;
  IRBuilder<> builder_;
  SmallVector<AllocaInst *> variables_;
  MapVector<PHINode *, AllocaInst *> phiVariables_;
};

} // namespace

void linearize(Function &function) { Linearizer(function).run(); }

} // namespace weftc
