#include "compiler/common/memory_scopes.h"

#include "compiler/common/builtin_library.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/ir.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

SyncScope::ID syncScopeOf(MemoryScope scope, LLVMContext &context) {
  if (scope == MemoryScope::AllDevices) return SyncScope::System;
  return context.getOrInsertSyncScopeID(scope == MemoryScope::Group ? "workgroup" : "device");
}

void setScope(Instruction &atomic, MemoryScope scope) {
  setAtomicSyncScopeID(&atomic, syncScopeOf(scope, atomic.getContext()));
}

/// Runs a copy with that scope instead where the condition holds.
void addCase(Instruction &atomic, Value *condition, MemoryScope scope) {
  Instruction *taken = nullptr, *otherwise = nullptr;
  SplitBlockAndInsertIfThenElse(condition, &atomic, &taken, &otherwise);
  Instruction *copy = IRBuilder<>(taken).Insert(atomic.clone());
  setScope(*copy, scope);
  if (!atomic.use_empty()) {
    PHINode *result = IRBuilder<>(&atomic).CreatePHI(atomic.getType(), 2);
    atomic.replaceAllUsesWith(result);
    result->addIncoming(copy, taken->getParent());
    result->addIncoming(&atomic, otherwise->getParent());
  }
  atomic.moveBefore(otherwise->getIterator());
}

/// Either argument may be null.
void branchOnScope(Function &builtin, Value *flags, Value *scope) {
  inlineAsWritten(builtin);
  IRBuilder<> builder(&*builtin.front().getFirstNonPHIOrDbgOrAlloca());
  auto is = [&](MemoryScope wanted) {
    return builder.CreateICmpEQ(scope ? scope : builder.getInt32(to_underlying(MemoryScope::Device)),
                                builder.getInt32(to_underlying(wanted)));
  };
  Value *isWidest = is(MemoryScope::AllDevices);
  Value *isNarrow = builder.CreateNot(builder.CreateOr(is(MemoryScope::Device), isWidest));
  // No other group can see local memory.
  if (flags) isNarrow = builder.CreateOr(isNarrow, builder.CreateICmpEQ(flags, builder.getInt32(localFence)));
  for (Instruction *instruction : instructionsOf<Instruction>(builtin)) {
    if (!instruction->isAtomic()) continue;
    addCase(*instruction, isNarrow, MemoryScope::Group);
    addCase(*instruction, isWidest, MemoryScope::AllDevices);
  }
}

} // namespace

void applyMemoryScopes(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (instruction.isAtomic()) setScope(instruction, MemoryScope::Device);
  for (Function &function : module.getFunctionDefs()) {
    StringRef name = function.getName();
    bool hasScope = name.ends_with("12memory_scope");
    bool hasFlags = name.contains("mem_fence") || name.contains("work_item_fence") || name.contains("barrier");
    if ((hasScope || hasFlags) && isBuiltin(name))
      branchOnScope(function, hasFlags ? function.getArg(0) : nullptr,
                    hasScope ? function.getArg(function.arg_size() - 1) : nullptr);
  }
}

MemoryScope scopeOf(const Instruction &atomic) {
  for (MemoryScope scope : {MemoryScope::Group, MemoryScope::Device})
    if (getAtomicSyncScopeID(&atomic) == syncScopeOf(scope, atomic.getContext())) return scope;
  return MemoryScope::AllDevices;
}

MemoryScope scopeNumbered(uint64_t number) {
  for (MemoryScope scope : {MemoryScope::Device, MemoryScope::AllDevices})
    if (number == to_underlying(scope)) return scope;
  return MemoryScope::Group;
}

} // namespace weftc
