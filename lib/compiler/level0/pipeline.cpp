#include "compiler/level0/pipeline.h"

#include "binary/level0_abi.h"
#include "compiler/common/bitcode.h"
#include "compiler/common/builtin_library.h"
#include "compiler/common/inline_calls.h"
#include "compiler/common/inline_ptx.h"
#include "compiler/common/ir.h"
#include "compiler/common/math_options.h"
#include "compiler/common/memory_scopes.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/program_variables.h"
#include "compiler/common/textures.h"
#include "compiler/common/votes_in_loops.h"
#include "compiler/level0/sub_groups.h"
#include "compiler/level0/work_item_ids.h"
#include "compiler/spirv/builtin_calls.h"
#include "compiler/spirv/export.h"
#include "compiler/spirv/workarounds.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {
namespace {

/// Images are linear memory, which only Weft's own functions can address, and a range may take several grids.
bool comesFromLibrary(const Function &builtin) {
  static const Regex names(
      "ocl_image|__weft_write_surface|^_Z[0-9]+get_(global_|group_id|num_groups|enqueued_local_size|work_dim)");
  return names.match(builtin.getName()) || isMistranslated(builtin) || isExtendedSubGroupFunction(builtin);
}

/// Intel's compiler gives each member a word of a register, and runs out of them for a long array of bytes.
void passAsWords(Argument &structure) {
  constexpr uint64_t smallSize = 16;
  LLVMContext &context = structure.getContext();
  uint64_t size = structure.getParent()->getDataLayout().getTypeAllocSize(structure.getParamByValType());
  if (size <= smallSize) return;
  SmallVector<Type *> members{ArrayType::get(Type::getInt32Ty(context), size / 4)};
  members.append(size % 4, Type::getInt8Ty(context));
  structure.removeAttr(Attribute::ByVal);
  structure.addAttr(Attribute::getWithByValType(context, StructType::get(context, members, true)));
}

Function &createEntry(Function &kernel, const weft::Specialization &facts, ArrayRef<weft::Texture> textures) {
  ArrayRef<uint16_t> tags = facts.tags;
  LLVMContext &context = kernel.getContext();
  SmallVector<Type *> types;
  for (Type *type : kernel.getFunctionType()->params())
    types.push_back(type->isTargetExtTy() ? Type::getInt64Ty(context) : type);
  for (const weft::Texture &texture : textures) types.push_back(imageArguments(kernel)[texture.image]->getType());
  types.push_back(FixedVectorType::get(Type::getInt64Ty(context), sizeof(weft::abi::Level0Launch) / sizeof(uint64_t)));
  Function &entry = *Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                                      GlobalValue::ExternalLinkage, "", kernel.getParent());
  entry.takeName(&kernel);
  entry.copyAttributesFrom(&kernel);
  for (Argument &parameter : entry.args())
    if (parameter.hasByValAttr()) passAsWords(parameter);
  entry.setMetadata(subGroupSizeKind, kernel.getMetadata(subGroupSizeKind));
  if (facts.zeroOffset) entry.setMetadata("reqd_work_group_size", kernel.getMetadata("reqd_work_group_size"));
  kernel.setLinkage(GlobalValue::InternalLinkage);

  IRBuilder<> builder(BasicBlock::Create(context, "", &entry));
  SmallVector<Value *> values;
  for (auto [argument, parameter] : zip_first(kernel.args(), entry.args()))
    values.push_back(argument.getType()->isTargetExtTy() ? createOpaqueArgument(builder, argument.getType(), &parameter,
                                                                                tags.empty() ? 0 : tags.consume_front())
                                                         : &parameter);
  builder.CreateCall(&kernel, values)->setCallingConv(kernel.getCallingConv());
  builder.CreateRetVoid();
  inlineAsWritten(entry);
  return entry;
}

/// It comes after `lowerOpaqueTypes`, and gives the textures their types back.
void sampleInHardware(Function &entry, ArrayRef<weft::Texture> textures) {
  const size_t first = entry.arg_size() - 1 - textures.size();
  for (Argument &image : drop_begin(entry.args(), first))
    image.mutateType(entry.getFunctionType()->getParamType(image.getArgNo()));
  lowerTextureReads(entry, textures.size(), [&](IRBuilder<> &builder, size_t texture, Value *coordinate) {
    Value *sampler = callBuiltin(builder, "__translate_sampler_initializer",
                                 TargetExtType::get(builder.getContext(), "spirv.Sampler"),
                                 {builder.getInt32(textures[texture].sampler)});
    return callBuiltin(builder,
                       lengthOf(coordinate) == 2 ? "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f"
                                                 : "_Z11read_imagef14ocl_image3d_ro11ocl_samplerDv4_f",
                       FixedVectorType::get(builder.getFloatTy(), 4),
                       {entry.getArg(first + texture), sampler, coordinate});
  });
}

} // namespace

weft::KernelCode generateForLevel0(const weft::GenerateRequest &request, CodeFormat format, LLVMContext &context) {
  const auto &target = std::get<weft::Level0Target>(request.target);
  std::unique_ptr<Module> module = extractKernel(request.bitcode, request.kernel, context);
  StripDebugInfo(*module);
  for (GlobalObject &object : module->global_objects())
    if (!object.isDeclaration()) object.setLinkage(GlobalValue::InternalLinkage);
  Function &kernel = *module->getFunction(request.kernel);
  std::string options = join(commonMathOptions(*module), " ");
  refuseInlinePtx(*module);
  Optimizer optimizer;
  // The driver has to copy the image, which only a filter repays.
  std::vector<weft::Texture> textures =
      extractTextureReads(kernel, request.specialization, optimizer,
                          [](uint32_t sampler, bool) { return sampler & weft::abi::LinearFilter; });
  keepVotesInLoops(*module);
  linkBuiltins(*module, comesFromLibrary);
  leaveCoreSubGroupFunctions(*module);
  applyMemoryScopes(*module);

  Function &entry = createEntry(kernel, request.specialization, textures);
  for (Function &function : *module)
    if (&function != &entry) function.deleteBody();
  lowerOpaqueTypes(entry);
  sampleInHardware(entry, textures);
  placeProgramVariables(entry, [](IRBuilderBase &builder, Type *pointer) {
    return builder.CreateIntToPtr(level0LaunchField(builder, offsetof(weft::abi::Level0Launch, globals)), pointer);
  });
  lowerLevel0Ids(entry, request.specialization.zeroOffset);
  lowerLevel0SubGroups(entry, target);
  return {
      .image = writeSpirv(*module, &entry, target.spirvMinorVersion, format), .options = options, .textures = textures};
}

} // namespace weftc
