#include "compiler/spirv/workarounds.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/spirv/builtin_calls.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// The back end takes an object's type from its first use, and so shrinks it if that is of its first element alone.
void pinType(Value &object, Type *type, Function &function) {
  // The format of a printf must point to a character.
  bool isText = type->isArrayTy() && type->getArrayElementType()->isIntegerTy(8);
  SmallVector<Value *> zeros(isText ? 2 : 1, ConstantInt::get(Type::getInt64Ty(type->getContext()), 0));
  auto *whole = GetElementPtrInst::CreateInBounds(type, PoisonValue::get(object.getType()), zeros, "",
                                                  function.front().getFirstNonPHIOrDbgOrAlloca());
  if (auto *variable = dyn_cast<GlobalVariable>(&object))
    replaceVariable(*variable, whole, function);
  else
    object.replaceAllUsesWith(whole);
  whole->setOperand(0, &object);
}

/// The back end keeps a variable's alignment in a signed byte.
void alignByHand(AllocaInst &variable) {
  uint64_t slack = variable.getAlign().value() - 1;
  if (slack < INT8_MAX) return;
  IRBuilder<> builder(&variable);
  uint64_t bytes = variable.getDataLayout().getTypeAllocSize(variable.getAllocatedType());
  Value *room = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes + slack));
  Value *padding = builder.CreateAnd(builder.CreateNeg(builder.CreatePtrToInt(room, builder.getInt64Ty())), slack);
  replaceAndErase(variable, builder.CreatePtrAdd(room, padding));
}

/// SPIR-V counts channel orders and types from zero.
Value *queryImage(IRBuilder<> &builder, CallInst &call, StringRef instruction, StringRef mangledType, unsigned first) {
  std::string name = ("_Z" + Twine(instruction.size()) + instruction + mangledType).str();
  return builder.CreateAdd(callBuiltin(builder, name, call.getType(), {call.getArgOperand(0)}),
                           builder.getInt32(first));
}

/// The back end writes a zero as a null, which cannot index a structure.
bool selectsFirstMember(const GetElementPtrInst &address) {
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step)
    if (step.isStruct() && cast<Constant>(step.getOperand())->isNullValue()) return true;
  return false;
}

/// Null if the instruction can stay.
Value *workaroundFor(Instruction &instruction) {
  constexpr unsigned firstOrder = 0x10B0, firstType = 0x10D0;
  IRBuilder<> builder(&instruction);
  if (auto *address = dyn_cast<GetElementPtrInst>(&instruction); address && selectsFirstMember(*address))
    return builder.CreatePtrAdd(address->getPointerOperand(),
                                emitGEPOffset(&builder, instruction.getDataLayout(), address, true));
  // Before SPIR-V 1.4, each element needs a condition.
  auto *choice = dyn_cast<SelectInst>(&instruction);
  if (auto *vector = dyn_cast<VectorType>(instruction.getType());
      vector && choice && !choice->getCondition()->getType()->isVectorTy())
    choice->setCondition(builder.CreateVectorSplat(vector->getElementCount(), choice->getCondition()));
  if (!isa<CallInst>(instruction)) return nullptr;
  auto &call = cast<CallInst>(instruction);
  // It would become `fma`, which some devices emulate.
  if (call.getIntrinsicID() == Intrinsic::fmuladd)
    return callRealBuiltin(builder, "mad", SmallVector<Value *>(call.args()));
  StringRef name = call.getCalledOperand()->getName();
  if (name.consume_front("_Z23get_image_channel_order"))
    return queryImage(builder, call, "__spirv_ImageQueryOrder", name, firstOrder);
  if (name.consume_front("_Z27get_image_channel_data_type"))
    return queryImage(builder, call, "__spirv_ImageQueryFormat", name, firstType);
  // The last element would be undefined.
  if (name.starts_with("_Z13get_image_dim14ocl_image3d"))
    return builder.CreateInsertElement(builder.Insert(call.clone()), builder.getInt32(0), 3);
  return nullptr;
}

bool isResize(const Value *value) { return isa<TruncInst, ZExtInst, SExtInst>(value); }

/// Converts an integer to another width without making a cast of a cast. The back end would merge two casts into a mask
/// or shifts, and leave their operands with different widths.
Value *resize(IRBuilder<> &builder, Value *value, Type *type, bool isSigned) {
  if (!isResize(value)) return builder.CreateIntCast(value, type, isSigned);
  auto *inner = cast<CastInst>(value);
  Value *whole = resize(builder, inner->getOperand(0), type, isa<SExtInst>(inner));
  unsigned from = value->getType()->getScalarSizeInBits(), to = type->getScalarSizeInBits();
  if (to <= from || isa<ZExtInst>(inner) || (isSigned && isa<SExtInst>(inner))) return whole;
  if (isSigned) return builder.CreateAShr(builder.CreateShl(whole, to - from), to - from);
  return builder.CreateAnd(whole, APInt::getLowBitsSet(to, from));
}

void separateCasts(Function &function) {
  for (CastInst *outer : instructionsOf<CastInst>(function)) {
    if (!isResize(outer) || !isResize(outer->getOperand(0))) continue;
    IRBuilder<> builder(outer);
    replaceAndErase(*outer, resize(builder, outer->getOperand(0), outer->getType(), isa<SExtInst>(outer)));
  }
}

/// SPIR-V's phi names a predecessor once. Intel's compiler crashes on that if a switch has several edges to its block.
void joinEdges(SwitchInst &choice) {
  for (BasicBlock *target : to_vector(successors(&choice)))
    if (!target->phis().empty() && count(successors(&choice), target) > 1)
      SplitCriticalEdge(choice.getParent(), target, CriticalEdgeSplittingOptions().setMergeIdenticalEdges());
}

/// Without a data layout, LLVM leaves a constant that is reinterpreted as a vector unfolded, as an expression with a
/// vector of one element. SPIR-V has no such type.
void foldOperands(Instruction &instruction) {
  for (Use &operand : instruction.operands())
    if (auto *constant = dyn_cast<Constant>(operand))
      operand = ConstantFoldConstant(constant, instruction.getDataLayout());
}

/// lib/kernel's events carry nothing, and the back end cannot write a null one.
bool isNeedless(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  const auto *stored = store ? dyn_cast<TargetExtType>(store->getValueOperand()->getType()) : nullptr;
  return (stored && stored->getName() == "spirv.Event") || instruction.isLifetimeStartOrEnd() ||
         isa<NoAliasScopeDeclInst>(instruction);
}

/// The back end would take an offset in bytes for the index of an element.
void checkAddresses(const Constant &value, const GlobalVariable &owner) {
  if (isa<GEPOperator>(value))
    throw CompileError("SPIR-V cannot be written for '" + owner.getName() +
                       "', whose initial value points into the middle of a variable");
  if (isa<GlobalValue>(value)) return;
  for (const Value *part : value.operands()) checkAddresses(*cast<Constant>(part), owner);
}

} // namespace

bool isMistranslated(const Function &builtin) {
  static const Regex names("^_Z[0-9]+(atom|(read_|write_)?mem_fence|get_fence|any|all|bitfield_|dot_|dotDv4_[ch]|"
                           "async_work_group|wait_group_events|vloada_half3|ldexpDv[0-9]+_(Dh|f|d)i$)");
  if (!builtin.getName().contains("convert_")) return names.match(builtin.getName());
  Type *from = builtin.getArg(0)->getType(), *to = builtin.getReturnType();
  return from == to || (from->isIntOrIntVectorTy() && to->isIntOrIntVectorTy());
}

void adaptToBackEnd(Function &function, Optimizer &optimizer) {
  for (Instruction *instruction : instructionsOf<Instruction>(function)) {
    foldOperands(*instruction);
    if (isNeedless(*instruction))
      instruction->eraseFromParent();
    else if (Value *replacement = workaroundFor(*instruction))
      replaceAndErase(*instruction, replacement);
  }
  optimizer.run(function, "dce");
  for (SwitchInst *choice : instructionsOf<SwitchInst>(function)) joinEdges(*choice);

  for (AllocaInst *variable : instructionsOf<AllocaInst>(function)) alignByHand(*variable);
  for (AllocaInst *variable : instructionsOf<AllocaInst>(function)) {
    variable->moveBefore(function.front().begin());
    pinType(*variable, variable->getAllocatedType(), function);
  }
  for (Argument &argument : function.args())
    if (argument.hasByValAttr()) pinType(argument, argument.getParamByValType(), function);
  for (GlobalObject *object : reachableFrom(function))
    if (auto *variable = dyn_cast<GlobalVariable>(object)) pinType(*variable, variable->getValueType(), function);
  // Last, since pinning a variable turns the constant expressions that use it into instructions.
  separateCasts(function);
}

void checkInitializers(const Module &module) {
  for (const GlobalVariable &variable : module.globals())
    if (variable.hasInitializer()) checkAddresses(*variable.getInitializer(), variable);
}

} // namespace weftc
