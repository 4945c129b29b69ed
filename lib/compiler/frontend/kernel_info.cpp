#include "compiler/frontend/kernel_info.h"

#include "compiler/common/ir.h"
#include "compiler/common/kernel_layout.h"
#include "compiler/common/opaque_types.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

StringRef argumentText(const Argument &argument, StringRef list) {
  MDNode *node = argument.getParent()->getMetadata(list);
  return node ? cast<MDString>(node->getOperand(argument.getArgNo()))->getString() : "";
}

weft::ArgumentKind kindOf(const Argument &argument) {
  using enum weft::ArgumentKind;
  Type *type = argument.getType();
  if (type->isTargetExtTy())
    return StringSwitch<weft::ArgumentKind>(type->getTargetExtName())
        .Case("spirv.Sampler", Sampler)
        .Case("spirv.Pipe", Pipe)
        .Case("spirv.Queue", Queue)
        .Default(Image);
  if (!type->isPointerTy() || argument.hasByValAttr()) return Value;
  unsigned space = type->getPointerAddressSpace();
  return space == LocalSpace ? Local : space == ConstantSpace ? Constant : Global;
}

weft::ArgumentInfo describeArgument(const Argument &argument, ArgumentSlot slot) {
  StringRef qualifiers = argumentText(argument, "kernel_arg_type_qual");
  return {.name = argumentText(argument, "kernel_arg_name").str(),
          .typeName = argumentText(argument, "kernel_arg_type").str(),
          .kind = kindOf(argument),
          .access = StringSwitch<weft::ImageAccess>(argumentText(argument, "kernel_arg_access_qual"))
                        .Case("read_only", weft::ImageAccess::ReadOnly)
                        .Case("write_only", weft::ImageAccess::WriteOnly)
                        .Case("read_write", weft::ImageAccess::ReadWrite)
                        .Default(weft::ImageAccess::None),
          .isConst = qualifiers.contains("const"),
          .isRestrict = qualifiers.contains("restrict"),
          .isVolatile = qualifiers.contains("volatile"),
          .size = slot.size,
          .offset = slot.offset};
}

uint32_t numberAt(const MDNode &node, unsigned index) {
  return mdconst::extract<ConstantInt>(node.getOperand(index))->getZExtValue();
}

std::string hintedTypeName(const MDNode &hint) {
  Type *type = cast<ValueAsMetadata>(hint.getOperand(0))->getType();
  unsigned sizeIndex = Log2_32(type->getScalarSizeInBits() / 8);
  std::string name = type->isFPOrFPVectorTy() ? std::array{"", "half", "float", "double"}[sizeIndex]
                                              : std::array{"char", "short", "int", "long"}[sizeIndex];
  if (type->isIntOrIntVectorTy() && !numberAt(hint, 1)) name = "u" + name;
  if (auto *vector = dyn_cast<FixedVectorType>(type)) name += std::to_string(vector->getNumElements());
  return name;
}

std::string attributeText(const Function &kernel) {
  std::vector<std::string> attributes;
  for (const char *name :
       {"reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size", weft::subGroupCountAttribute}) {
    MDNode *node = kernel.getMetadata(name);
    if (!node) continue;
    auto numbers = map_range(seq(node->getNumOperands()), [&](unsigned at) { return utostr(numberAt(*node, at)); });
    attributes.push_back(name + ("(" + join(numbers, ",") + ")"));
  }
  if (MDNode *hint = kernel.getMetadata("vec_type_hint"))
    attributes.push_back("vec_type_hint(" + hintedTypeName(*hint) + ")");
  return join(attributes, " ");
}

/// Judged by parts of the mangled name; a false match only costs speed.
bool revealsGroups(StringRef builtin) {
  return any_of(std::array{"_local_", "group", "barrier"}, [&](const char *part) { return builtin.contains(part); });
}

uint64_t aggregateBytes(Function &function) {
  uint64_t bytes = 0;
  for (AllocaInst *variable : instructionsOf<AllocaInst>(function))
    if (variable->getAllocatedType()->isAggregateType())
      bytes += function.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
  return bytes;
}

void describeCallGraph(Function &kernel, weft::KernelInfo &info) {
  for (GlobalObject *object : reachableFrom(kernel)) {
    if (auto *function = dyn_cast<Function>(object)) {
      info.privateBytes += aggregateBytes(*function);
      info.prints |= function->getName() == "printf";
      info.observesGroups |= function->isDeclaration() && revealsGroups(function->getName());
    } else if (object->getAddressSpace() == LocalSpace) {
      info.localBytes += localFootprint(*cast<GlobalVariable>(object));
      info.observesGroups = true;
    }
  }
}

} // namespace

weft::KernelInfo describeKernel(Function &kernel) {
  weft::KernelInfo info{.name = kernel.getName().str(),
                        .attributes = attributeText(kernel),
                        .requiredSubGroupSize = requiredSubGroupSize(kernel),
                        .needsUniformGroups = kernel.getFnAttribute("uniform-work-group-size").getValueAsBool(),
                        .observesGroups = false};
  for (auto [argument, slot] : zip_equal(kernel.args(), argumentSlots(kernel))) {
    info.arguments.push_back(describeArgument(argument, slot));
    info.argumentBytes = slot.offset + slot.size;
    info.observesGroups |= info.arguments.back().kind == weft::ArgumentKind::Local;
  }
  if (MDNode *size = kernel.getMetadata("reqd_work_group_size"))
    info.requiredLocalSize = {numberAt(*size, 0), numberAt(*size, 1), numberAt(*size, 2)};
  describeCallGraph(kernel, info);
  return info;
}

} // namespace weftc
