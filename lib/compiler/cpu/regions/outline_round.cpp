#include "compiler/cpu/regions/outline_round.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/lower/item_function.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

/// Conditions take a word each.
Type *storedType(Type *type) { return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type; }

class Outliner {
public:
  Outliner(const Loop &loop, const LoopSlices &slices) : loop_(loop), slices_(slices), builder_(context()) {}

  OutlinedRound run() {
    for (Value *value : slices_.handed) round_.results.push_back(storedType(value->getType()));
    if (!slices_.effects.empty()) round_.results.push_back(builder_.getInt32Ty());
    append_range(round_.inputs, slices_.counters);
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &step : *block)
        if (!slices_.ordered.contains(&step) && (!isa<PHINode>(step) || block != loop_.getHeader()))
          for (Value *operand : step.operand_values()) addInput(operand);
    declare();
    copyInputs();
    copyBlocks();
    storeResults();
    removeOrderedSlice();
    return std::move(round_);
  }

private:
  LLVMContext &context() const { return loop_.getHeader()->getContext(); }
  Function &function() const { return *round_.function; }
  template <class Kind> Kind &copyOf(const Kind *value) { return *cast<Kind>(copies_.lookup(value)); }

  /// The way to a buffer's address is repeated, since what is known of the buffer depends on it; see buffer_facts.h.
  void addInput(Value *value) {
    if (!isa<Argument, Instruction>(value) || !loop_.isLoopInvariant(value) || !seen_.insert(value).second) return;
    auto *step = dyn_cast<Instruction>(value);
    if (!step || !value->getType()->isPointerTy() ||
        !(isa<GetElementPtrInst>(step) || step->hasMetadata(LLVMContext::MD_invariant_load)))
      return round_.inputs.push_back(value);
    for (Value *operand : step->operand_values()) addInput(operand);
    addresses_.push_back(step);
  }

  void declare() {
    Function &region = *loop_.getHeader()->getParent();
    SmallVector<Type *> parameters(region.getFunctionType()->params());
    parameters.append(round_.results.size(), builder_.getPtrTy());
    for (Value *input : round_.inputs) parameters.push_back(input->getType());
    round_.function = Function::Create(FunctionType::get(region.getReturnType(), parameters, false),
                                       GlobalValue::InternalLinkage, "round", region.getParent());
    function().addFnAttrs({context(), region.getAttributes().getFnAttrs()});
    function().addParamAttr(
        IdParameter, Attribute::get(context(), Attribute::Range, ConstantRange(APInt(32, 0), APInt(32, stripRounds))));
    builder_.SetInsertPoint(BasicBlock::Create(context(), "", &function()));
  }

  void copyInputs() {
    for (auto [input, parameter] : zip(round_.inputs, drop_begin(function().args(), ParameterCount + resultCount())))
      copies_[input] = &parameter;
    for (Instruction *address : addresses_) {
      copies_[address] = builder_.Insert(address->clone());
      RemapInstruction(&copyOf(address), copies_, RF_NoModuleLevelChanges);
    }
    for (PHINode *counter : slices_.counters) {
      auto &step = *cast<Instruction>(nextValue(*counter, loop_));
      counters_.push_back(advanceCounter(builder_, step, copies_[counter], MapValue(step.getOperand(1), copies_),
                                         function().getArg(IdParameter)));
    }
  }

  /// The copy leaves where the loop would go round.
  void copyBlocks() {
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : loop_.blocks())
      copies_[block] = blocks.emplace_back(CloneBasicBlock(block, copies_, "", &function()));
    remapInstructionsInBlocks(blocks, copies_);
    for (auto [counter, value] : zip(slices_.counters, counters_)) replaceAndErase(copyOf(counter), value);
    builder_.SetInsertPoint(builder_.CreateBr(&copyOf(loop_.getHeader())));
    ReplaceInstWithInst(copyOf(loop_.getLoopLatch()).getTerminator(),
                        ReturnInst::Create(context(), builder_.getTrue()));
  }

  /// Each result goes through a variable to the end, where it can be stored without a mask.
  void storeResults() {
    IRBuilder<> end(copyOf(loop_.getLoopLatch()).getTerminator());
    Value *index = builder_.CreateZExt(function().getArg(IdParameter), builder_.getInt64Ty());
    SmallVector<Value *> variables;
    for (Type *type : round_.results) variables.push_back(builder_.CreateAlloca(type));
    for (auto [value, type, variable] : zip(slices_.handed, round_.results, variables)) {
      IRBuilder<> after(copyOf(value->getParent()).getTerminator());
      after.CreateStore(after.CreateZExt(&copyOf(value), type), variable);
    }
    if (!slices_.effects.empty()) builder_.CreateStore(builder_.getInt32(0), variables.back());
    for (BasicBlock *block : slices_.effects)
      IRBuilder<>(copyOf(block).getTerminator()).CreateStore(builder_.getInt32(-1U), variables.back());
    for (auto [type, variable, array] : zip(round_.results, variables, drop_begin(function().args(), ParameterCount)))
      end.CreateStore(end.CreateLoad(type, variable), end.CreateInBoundsGEP(type, &array, index));
  }

  void removeOrderedSlice() {
    for (const Instruction *step : slices_.ordered)
      if (!step->isTerminator()) replaceAndErase(copyOf(step), PoisonValue::get(step->getType()));
    for (auto [branch, join] : slices_.joins)
      if (slices_.ordered.contains(branch)) ReplaceInstWithInst(&copyOf(branch), BranchInst::Create(&copyOf(join)));
    EliminateUnreachableBlocks(function());
  }

  size_t resultCount() const { return round_.results.size(); }

  const Loop &loop_;
  const LoopSlices &slices_;
  IRBuilder<> builder_; ///< In the entry block.
  OutlinedRound round_;
  SmallPtrSet<Value *, 16> seen_;
  SmallVector<Instruction *> addresses_; ///< Operands come first.
  SmallVector<Value *> counters_;        ///< In this round.
  ValueToValueMapTy copies_;
};

} // namespace

OutlinedRound outlineRound(const Loop &loop, const LoopSlices &slices) { return Outliner(loop, slices).run(); }

} // namespace weftc
