#include "compiler/cpu/debug/provenance.h"

#include "binary/check_abi.h"
#include "compiler/common/ir.h"
#include "compiler/common/opaque_types.h"
#include "compiler/cpu/regions/barrier_regions.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/DebugInfo.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using weft::abi::Checks;
using weft::abi::Object;

namespace weftc {
namespace {

/// Empty if the source has none, or the module no debug information.
StringRef sourceName(Value &variable) {
  SmallVector<DIGlobalVariableExpression *, 1> descriptions;
  if (auto *global = dyn_cast<GlobalVariable>(&variable)) global->getDebugInfo(descriptions);
  if (!descriptions.empty()) return descriptions[0]->getVariable()->getName();
  TinyPtrVector<DbgVariableRecord *> records = findDVRDeclares(&variable);
  return records.empty() ? "" : records[0]->getVariable()->getName();
}

} // namespace

Provenance::Origin Provenance::operator[](Value *pointer) {
  if (auto found = known_.find(pointer); found != known_.end()) return found->second;
  if (auto *phi = dyn_cast<PHINode>(pointer)) return merge(*phi);
  auto *definition = dyn_cast<Instruction>(pointer);
  IRBuilder<> builder((definition ? definition : &checks_)->getNextNode());
  Origin origin = derive(builder, pointer);
  return known_[pointer] = origin;
}

Provenance::Origin Provenance::derive(IRBuilder<> &builder, Value *pointer) {
  if (auto *element = dyn_cast<GEPOperator>(pointer)) {
    auto [object, start] = (*this)[element->getPointerOperand()];
    if (auto *last = dyn_cast<Instruction>(start); last && isa<Constant>(pointer))
      builder.SetInsertPoint(last->getNextNode());
    return {object, builder.CreateAdd(start, emitGEPOffset(&builder, kernel_.getDataLayout(), element, true))};
  }
  if (auto *conversion = dyn_cast<AddrSpaceCastOperator>(pointer)) return (*this)[conversion->getPointerOperand()];
  if (auto *choice = dyn_cast<SelectInst>(pointer)) {
    Origin one = (*this)[choice->getTrueValue()], other = (*this)[choice->getFalseValue()];
    return {builder.CreateSelect(choice->getCondition(), one.object, other.object),
            builder.CreateSelect(choice->getCondition(), one.offset, other.offset)};
  }
  if (auto *array = dyn_cast<AllocaInst>(pointer)) return inVariable(*array, array->getAllocatedType(), "private");
  if (auto *global = dyn_cast<GlobalVariable>(pointer)) {
    unsigned space = global->getAddressSpace();
    return inVariable(*global, global->getValueType(),
                      space == LocalSpace      ? "local"
                      : space == ConstantSpace ? "constant"
                                               : "global");
  }
  auto *argument = dyn_cast<Argument>(pointer);
  if (argument && argument->hasByValAttr()) return inVariable(*argument, argument->getParamByValType(), "private");

  Type *pointerType = builder.getPtrTy(), *integer = builder.getInt64Ty();
  Value *address = builder.CreatePtrToInt(pointer, integer), *object = nullptr;
  if (argument)
    object = loadMember(builder, pointerType, loadMember(builder, pointerType, &checks_, offsetof(Checks, arguments)),
                        argument->getArgNo() * sizeof(void *));
  else
    object =
        builder.CreateCall(FunctionType::get(pointerType, {pointerType, integer}, false),
                           loadMember(builder, pointerType, &checks_, offsetof(Checks, locate)), {&checks_, address});
  return {object, builder.CreateSub(address, loadMember(builder, integer, object, offsetof(Object, start)))};
}

Provenance::Origin Provenance::merge(PHINode &phi) {
  IRBuilder<> builder(&phi);
  PHINode *objects = builder.CreatePHI(builder.getPtrTy(), phi.getNumIncomingValues());
  PHINode *offsets = builder.CreatePHI(builder.getInt64Ty(), phi.getNumIncomingValues());
  known_[&phi] = {objects, offsets};
  for (Use &incoming : phi.incoming_values()) {
    Origin origin = (*this)[incoming];
    objects->addIncoming(origin.object, phi.getIncomingBlock(incoming));
    offsets->addIncoming(origin.offset, phi.getIncomingBlock(incoming));
  }
  return {objects, offsets};
}

Provenance::Origin Provenance::inVariable(Value &variable, Type *type, StringRef kind) {
  StringRef name = sourceName(variable);
  std::string text = (name.empty() ? "a " + kind + " variable" : kind + " variable '" + name + "'").str();
  return {createRecord(*kernel_.getParent(), {0, kernel_.getDataLayout().getTypeAllocSize(type), 0}, text),
          ConstantInt::get(Type::getInt64Ty(type->getContext()), 0)};
}

bool isInternal(const Value *pointer) {
  SmallVector<const Value *, 2> roots;
  getUnderlyingObjects(pointer, roots, nullptr, 0);
  return all_of(roots, [](const Value *root) {
    // An image's description holds the address of its pixels.
    if (const auto *load = dyn_cast<LoadInst>(root)) root = getUnderlyingObject(load->getPointerOperand(), 0);
    if (Value *bits = nullptr; match(root, m_IntToPtr(m_And(m_Value(bits), m_Constant())))) root = bits;
    // A level of a mipmap.
    if (Value *first = nullptr; match(root, m_Add(m_Value(first), m_Value()))) root = first;
    const auto *call = dyn_cast<CallInst>(root);
    StringRef callee = call ? call->getCalledOperand()->getName() : "";
    return callee == exchangePrimitive || convertsOpaqueValue(callee);
  });
}

Value *loadMember(IRBuilderBase &builder, Type *type, Value *structure, size_t offset) {
  LoadInst *member = builder.CreateLoad(type, builder.CreatePtrAdd(structure, builder.getInt64(offset)));
  member->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return member;
}

Constant *createRecord(Module &module, ArrayRef<uint64_t> numbers, StringRef text) {
  auto place = [&](Constant *value) {
    return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value);
  };
  LLVMContext &context = module.getContext();
  return place(ConstantStruct::getAnon(
      {ConstantDataArray::get(context, numbers), place(ConstantDataArray::getString(context, text))}));
}

} // namespace weftc
