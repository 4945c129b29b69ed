#include "compiler/cpu/debug/debug_variables.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/regions/barrier_regions.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>

using namespace llvm;

namespace weftc {
namespace {

/// Takes an address, and the variable's place in the list.
constexpr StringRef showPrimitive = "__weft_show";

void makeVolatile(Instruction &access) {
  if (auto *load = dyn_cast<LoadInst>(&access)) load->setVolatile(true);
  if (auto *store = dyn_cast<StoreInst>(&access)) store->setVolatile(true);
}

} // namespace

DebugVariables DebugVariables::pin(Module &module) {
  DebugVariables all;
  for (Function &function : module) {
    if (!function.getSubprogram() || function.isDeclaration()) continue;
    SmallSetVector<GlobalVariable *, 4> used;
    for (Instruction &instruction : instructions(function))
      for (Value *operand : instruction.operand_values())
        if (auto *global =
                operand->getType()->isPointerTy() ? dyn_cast<GlobalVariable>(getUnderlyingObject(operand)) : nullptr)
          used.insert(global);
    all.pinLocals(function);
    for (GlobalVariable *global : used) all.pinGlobal(*global, function);
  }
  return all;
}

void DebugVariables::pinLocals(Function &function) {
  SmallPtrSet<const Value *, 16> pinned;
  for (Instruction *instruction : instructionsOf<Instruction>(function)) {
    for (DbgVariableRecord &record : filterDbgVars(instruction->getDbgRecordRange())) {
      if (!record.isDbgDeclare() || !isa_and_nonnull<AllocaInst, Argument>(record.getAddress())) continue;
      // The record's expression only names an address space, which the CPU's debuggers do not know of.
      pinned.insert(record.getAddress());
      show(record.getAddress(), record.getVariable(), record.getDebugLoc(),
           *function.front().getFirstNonPHIOrDbgOrAlloca());
    }
    instruction->dropDbgRecords();
  }
  // So that each statement has code, and the debugger can change a value.
  for (Instruction &access : instructions(function))
    if (Value *address = getLoadStorePointerOperand(&access); address && pinned.contains(getUnderlyingObject(address)))
      makeVolatile(access);
}

/// Local and program-scope variables have no fixed address, so each function that uses one has it as its own.
void DebugVariables::pinGlobal(GlobalVariable &global, Function &function) {
  SmallVector<DIGlobalVariableExpression *, 1> descriptions;
  global.getDebugInfo(descriptions);
  DISubprogram *scope = function.getSubprogram();
  LLVMContext &context = function.getContext();
  for (const DIGlobalVariableExpression *description : descriptions) {
    const DIGlobalVariable &source = *description->getVariable();
    if (source.getName().empty()) continue;
    auto *variable = DILocalVariable::get(context, scope, source.getName(), source.getFile(), source.getLine(),
                                          source.getType(), 0, DINode::FlagZero, 0, nullptr);
    show(&global, variable, DILocation::get(context, scope->getLine(), 0, scope),
         *function.front().getFirstNonPHIOrDbgOrAlloca());
  }
}

void DebugVariables::show(Value *address, DILocalVariable *variable, const DebugLoc &location, Instruction &before) {
  IRBuilder<> builder(&before);
  builder.SetCurrentDebugLocation(location);
  FunctionCallee primitive = before.getModule()->getOrInsertFunction(
      showPrimitive, builder.getVoidTy(), builder.getPtrTy(GenericSpace), builder.getInt32Ty());
  CallInst *call = builder.CreateCall(primitive, {builder.CreateAddrSpaceCast(address, builder.getPtrTy(GenericSpace)),
                                                  builder.getInt32(variables_.size())});
  call->addFnAttr(Attribute::NoMerge);
  variables_.push_back(variable);
}

void DebugVariables::spread(Function &item) {
  SmallVector<Instruction *> starts{&*item.front().getFirstNonPHIOrDbgOrAlloca()};
  for (AllocaInst *variable : instructionsOf<AllocaInst>(item)) variable->moveBefore(item.front().begin());
  for (CallInst *barrier : callsTo(item, barrierPrimitive)) starts.push_back(barrier->getNextNode());
  SmallVector<CallInst *> calls = callsTo(item, showPrimitive);
  for (CallInst *call : calls) {
    Value *address = call->getArgOperand(0)->stripPointerCasts();
    // A structure that is passed by value may be part of the caller's variable.
    for (Instruction *start : isa<AllocaInst, Constant>(address) ? starts : SmallVector<Instruction *>{call}) {
      IRBuilder<> builder(start);
      Instruction *copy = call->clone();
      copy->setOperand(0, builder.CreateAddrSpaceCast(address, builder.getPtrTy(GenericSpace)));
      copy->insertBefore(start->getIterator());
    }
  }
  for (CallInst *call : calls) call->eraseFromParent();
}

void DebugVariables::describe(Function &entry) const {
  DIBuilder describer(*entry.getParent());
  DenseMap<std::pair<DILocalVariable *, DILocation *>, AllocaInst *> pointers;
  lowerCalls(entry, showPrimitive, [&](IRBuilder<> &builder, CallInst &call) -> Value * {
    auto *index = dyn_cast<ConstantInt>(call.getArgOperand(1));
    const DILocation *location = call.getDebugLoc();
    if (!index || !location) return nullptr;
    DILocalVariable *variable = variables_[index->getZExtValue()];
    AllocaInst *&pointer = pointers[{variable, location->getInlinedAt()}];
    if (!pointer) {
      pointer = new AllocaInst(call.getArgOperand(0)->getType(), 0, "", entry.front().begin());
      describer.insertDeclare(pointer, variable, describer.createExpression({dwarf::DW_OP_deref}), location,
                              std::next(pointer->getIterator()));
    }
    builder.SetCurrentDebugLocation({});
    builder.CreateStore(call.getArgOperand(0), pointer, true);
    return nullptr;
  });
}

} // namespace weftc
