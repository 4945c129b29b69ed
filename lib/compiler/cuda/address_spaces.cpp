#include "compiler/cuda/address_spaces.h"

#include "compiler/common/ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace weftc {
namespace {

unsigned mapSpace(unsigned space) { return space == GenericSpace ? 0 : space == ConstantSpace ? GlobalSpace : space; }

class Mapper final : ValueMapTypeRemapper, ValueMaterializer {
public:
  void run(Module &module) {
    auto variables = to_vector(make_pointer_range(module.globals()));
    auto functions = to_vector(make_pointer_range(module));
    for (GlobalVariable *variable : variables) values_[variable] = declare(*variable);
    for (Function *function : functions) values_[function] = declare(*function);
    for (GlobalVariable *variable : variables)
      if (variable->hasInitializer())
        cast<GlobalVariable>(values_[variable])->setInitializer(map(variable->getInitializer()));
    for (Function *function : functions) define(*function, *cast<Function>(values_[function]));

    values_.clear();
    for (Function *function : functions) function->dropAllReferences();
    for (GlobalVariable *variable : variables) variable->dropAllReferences();
    for (GlobalObject *object : concat<GlobalObject *>(variables, functions)) {
      object->removeDeadConstantUsers();
      object->eraseFromParent();
    }
  }

private:
  Type *remapType(Type *type) override {
    LLVMContext &context = type->getContext();
    if (type->isPointerTy()) return PointerType::get(context, mapSpace(type->getPointerAddressSpace()));
    auto parts = map_to_vector(type->subtypes(), [&](Type *part) { return remapType(part); });
    if (equal(parts, type->subtypes())) return type;
    if (auto *array = dyn_cast<ArrayType>(type)) return ArrayType::get(parts[0], array->getNumElements());
    if (auto *vector = dyn_cast<VectorType>(type)) return VectorType::get(parts[0], vector);
    if (auto *structure = dyn_cast<StructType>(type)) return StructType::get(context, parts, structure->isPacked());
    return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), type->isFunctionVarArg());
  }

  /// A cast between two spaces that become one must not be left in a constant.
  Value *materialize(Value *value) override {
    auto *cast = dyn_cast<ConstantExpr>(value);
    if (!cast || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    Constant *pointer = map(cast->getOperand(0));
    Type *type = remapType(cast->getType());
    return pointer->isNullValue() ? Constant::getNullValue(type) : ConstantExpr::getPointerCast(pointer, type);
  }

  Constant *map(Constant *constant) { return MapValue(constant, values_, RF_None, this, this); }

  GlobalVariable *declare(GlobalVariable &old) {
    auto *variable =
        new GlobalVariable(*old.getParent(), remapType(old.getValueType()), old.isConstant(), old.getLinkage(), nullptr,
                           "", nullptr, GlobalValue::NotThreadLocal, mapSpace(old.getAddressSpace()));
    variable->setAlignment(old.getAlign());
    variable->takeName(&old);
    return variable;
  }

  Function *declare(Function &old) {
    Function *function =
        Function::Create(cast<FunctionType>(remapType(old.getFunctionType())), old.getLinkage(), "", old.getParent());
    function->takeName(&old);
    function->updateAfterNameChange();
    function->copyAttributesFrom(&old);
    return function;
  }

  void define(Function &old, Function &function) {
    if (old.isDeclaration()) return;
    for (auto [from, to] : zip_equal(old.args(), function.args())) values_[&from] = &to;
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(&function, &old, values_, CloneFunctionChangeType::GlobalChanges, returns, "", nullptr, this,
                      this);
  }

  ValueToValueMapTy values_;
};

void markConstantLoads(Function &function) {
  for (LoadInst *load : instructionsOf<LoadInst>(function))
    if (load->getPointerAddressSpace() == ConstantSpace && load->isSimple())
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(load->getContext(), {}));
}

/// `cvta` does not turn a null pointer to shared memory into a generic one, nor back.
void repairCasts(Function &function) {
  for (AddrSpaceCastInst *cast : instructionsOf<AddrSpaceCastInst>(function)) {
    Value *pointer = cast->getPointerOperand();
    IRBuilder<> builder(cast);
    if (pointer->getType() == cast->getType())
      replaceAndErase(*cast, pointer);
    else if (cast->getSrcAddressSpace() == LocalSpace || cast->getDestAddressSpace() == LocalSpace)
      replaceAndErase(*cast,
                      builder.CreateSelect(builder.CreateIsNull(pointer), Constant::getNullValue(cast->getType()),
                                           builder.CreateAddrSpaceCast(pointer, cast->getType())));
  }
}

void lowerSpaceTests(Function &function) {
  for (auto [name, test] : {std::pair{"__to_global", Intrinsic::nvvm_isspacep_global},
                            {"__to_local", Intrinsic::nvvm_isspacep_shared},
                            {"__to_private", Intrinsic::nvvm_isspacep_local}})
    lowerCalls(function, name, [&](IRBuilder<> &builder, CallInst &call) {
      Value *pointer = call.getArgOperand(0);
      return builder.CreateSelect(builder.CreateIntrinsic(test, {pointer}),
                                  builder.CreateAddrSpaceCast(pointer, call.getType()),
                                  Constant::getNullValue(call.getType()));
    });
}

} // namespace

void mapAddressSpaces(Module &module, bool constantsAreFinal) {
  if (constantsAreFinal) for_each(module, markConstantLoads);
  Mapper().run(module);
  for (Function *function : to_vector(make_pointer_range(module))) {
    repairCasts(*function);
    lowerSpaceTests(*function);
    // The name of an intrinsic such as memcpy spells out the address spaces.
    if (std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(function)) {
      function->replaceAllUsesWith(*renamed);
      function->eraseFromParent();
    }
  }
}

} // namespace weftc
