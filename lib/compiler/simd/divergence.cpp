#include "compiler/simd/divergence.h"

#include "compiler/simd/markers.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace weftc {

Divergence::Divergence(Function &function, ArrayRef<Seed> seeds)
    : order_(function), splits_(order_.end()), joins_(order_.end() + 1), partial_(order_.end()),
      spansTiles_(!seeds.empty()) {
  for (auto [value, dependence] : seeds) raise(value, dependence);
  for (Instruction &instruction : instructions(function)) work_.insert(&instruction);
  while (!work_.empty()) {
    Instruction *instruction = work_.pop_back_val();
    Dependence dependence = evaluate(*instruction);
    if (isa<BranchInst>(instruction))
      split(order_.indexOf(instruction->getParent()), dependence);
    else
      raise(instruction, dependence);
  }
}

Dependence Divergence::evaluate(const Instruction &instruction) const {
  Dependence operands = Uniform;
  for (const Value *operand : instruction.operand_values()) operands = operands | (*this)[operand];
  if (std::optional<Marker> marker = markerOf(&instruction)) {
    switch (*marker) {
    case Marker::Lane: return OnX;
    case Marker::Row: return OnY;
    case Marker::First:
    case Marker::Shared:
    case Marker::AnyInRow: return operands & OnY ? OnY : Uniform;
    case Marker::Any:
    case Marker::Lockstep:
    case Marker::Mask: return Uniform;
    case Marker::SubGroup:
    case Marker::Ballot: return spansTiles_ ? OnBoth : Uniform;
    case Marker::Shuffle: return spansTiles_ ? OnBoth : (*this)[instruction.getOperand(1)];
    case Marker::Strided: return operands | OnX;
    }
  }
  if (isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return OnBoth;
  if (isa<LoadInst>(instruction) && instruction.isAtomic()) return OnBoth;
  if (isa<CallInst>(instruction) && instruction.mayWriteToMemory()) return OnBoth;
  return operands;
}

void Divergence::raise(Value *value, Dependence dependence) {
  Dependence known = (*this)[value];
  if ((known | dependence) == known) return;
  values_[value] = known | dependence;
  for (User *user : value->users()) work_.insert(cast<Instruction>(user));
}

/// Labels each node with the successor or join that it is reached through; two labels that meet make a join.
void Divergence::split(unsigned node, Dependence dependence) {
  if ((splits_[node] | dependence) == splits_[node]) return;
  splits_[node] = splits_[node] | dependence;
  const BlockOrder::Node &branch = order_[node];

  DenseMap<unsigned, unsigned> labels;
  for (unsigned successor : branch.successors) labels[successor] = successor;
  for (unsigned current = node + 1; current < branch.postDominator; current++) {
    if (!labels.contains(current)) continue;
    partial_.set(current);
    unsigned label = labels[current];
    for (unsigned successor : order_[current].successors) {
      if (labels.try_emplace(successor, label).first->second == label) continue;
      labels[successor] = successor;
      join(successor, dependence);
    }
  }

  Loop *loop = branch.loop;
  if (!branch.block) {
    partial_.set(order_.indexOf(loop->getHeader()), node);
    for (unsigned exit : branch.successors) join(exit, dependence);
    loop = loop->getParentLoop();
  }
  if (loop && branch.postDominator > order_.tailOf(loop)) split(order_.tailOf(loop), dependence);
}

void Divergence::join(unsigned node, Dependence dependence) {
  // Even after a branch on y alone the values are blended under a mask, which an outer branch may have made vary in x.
  joins_[node] = joins_[node] | dependence | OnX;
  if (node == order_.end() || !order_[node].block) return;
  for (PHINode &phi : order_[node].block->phis()) raise(&phi, joins_[node]);
}

} // namespace weftc
