#include "compiler/common/textures.h"

#include "compiler/common/inline_calls.h"
#include "compiler/common/ir.h"
#include "compiler/common/opaque_types.h"
#include "compiler/common/optimizer.h"

#include <CL/cl.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace weftc {
namespace {

std::string texturePrimitive(size_t texture) { return "__weft_texture." + std::to_string(texture); }

/// As `colourOf` in lib/kernel/image/format.h. `order` is the low byte of the channel order.
Value *colourOfChannels(IRBuilder<> &builder, Value *channels, unsigned order) {
  enum { X, Y, Z, W, Zero, One };
  Constant *constants = ConstantDataVector::get(builder.getContext(), ArrayRef<float>{0, 1, 0, 0});
  auto pick = [&](std::array<int, 4> mask) { return builder.CreateShuffleVector(channels, constants, mask); };
  switch (0x1000 | order) {
  case CL_R: return pick({X, Zero, Zero, One});
  case CL_A: return pick({Zero, Zero, Zero, X});
  case CL_RG: return pick({X, Y, Zero, One});
  case CL_RA: return pick({X, Zero, Zero, Y});
  case CL_BGRA: return pick({Z, Y, X, W});
  case CL_ARGB: return pick({Y, Z, W, X});
  case CL_INTENSITY: return pick({X, X, X, X});
  case CL_LUMINANCE: return pick({X, X, X, One});
  default: return channels;
  }
}

/// The tags that the kernel's samplers, and its images that are textures, are known to have.
DenseMap<Value *, uint32_t> knownTags(Function &kernel, const weft::Specialization &facts) {
  DenseMap<Value *, uint32_t> tags;
  size_t position = 0;
  for (Argument &argument : kernel.args()) {
    if (!argument.getType()->isTargetExtTy() || position == facts.tags.size()) continue;
    if (isSampler(*argument.getType()) || facts.textures >> position & 1) tags[&argument] = facts.tags[position];
    ++position;
  }
  for (CallInst *call : callsTo(kernel, "__translate_sampler_initializer"))
    if (auto *bits = dyn_cast<ConstantInt>(call->getArgOperand(0))) tags[call] = bits->getZExtValue();
  return tags;
}

} // namespace

SmallVector<Argument *> imageArguments(Function &kernel) {
  SmallVector<Argument *> images;
  for (Argument &argument : kernel.args())
    if (argument.getType()->isTargetExtTy() && !isSampler(*argument.getType())) images.push_back(&argument);
  return images;
}

std::vector<weft::Texture> extractTextureReads(Function &kernel, const weft::Specialization &facts,
                                               Optimizer &optimizer, function_ref<bool(uint32_t, bool)> takes) {
  static const Regex sampledRead("^_Z11read_image[fh]14ocl_image[23]d_ro11ocl_sampler");
  std::vector<weft::Texture> textures;
  if (!facts.textures) return textures;
  inlineAsWritten(kernel);
  optimizer.run(kernel, "mem2reg");
  const DenseMap<Value *, uint32_t> tags = knownTags(kernel, facts);
  const SmallVector<Argument *> images = imageArguments(kernel);
  for (CallInst *call : instructionsOf<CallInst>(kernel)) {
    if (!sampledRead.match(call->getCalledOperand()->getName())) continue;
    Value *image = call->getArgOperand(0), *coordinate = call->getArgOperand(2);
    const uint32_t format = tags.lookup(image), sampler = tags.lookup(call->getArgOperand(1));
    const bool namesATexel = coordinate->getType()->isIntOrIntVectorTy();
    if (!format || !sampler || !takes(sampler, lengthOf(coordinate) == 4) ||
        (namesATexel && sampler & (weft::abi::LinearFilter | weft::abi::NormalizedCoordinates)))
      continue;
    // Without an addressing mode, Weft gives the border too.
    const uint32_t addressed = sampler & weft::abi::AddressingMask ? sampler : sampler | weft::abi::ClampToBorder;
    const weft::Texture texture{static_cast<uint32_t>(find(images, image) - images.begin()), addressed};
    if (!is_contained(textures, texture)) textures.push_back(texture);

    IRBuilder<> builder(call);
    if (namesATexel)
      coordinate = builder.CreateSIToFP(coordinate, coordinate->getType()->getWithNewType(builder.getFloatTy()));
    FunctionCallee primitive =
        kernel.getParent()->getOrInsertFunction(texturePrimitive(find(textures, texture) - textures.begin()),
                                                FixedVectorType::get(builder.getFloatTy(), 4), coordinate->getType());
    Value *colour = colourOfChannels(builder, builder.CreateCall(primitive, coordinate), format >> 8);
    replaceAndErase(*call, builder.CreateFPCast(colour, call->getType()));
  }
  return textures;
}

void lowerTextureReads(Function &entry, size_t textures, TextureRead read) {
  for (size_t texture = 0; texture < textures; ++texture)
    lowerCalls(entry, texturePrimitive(texture),
               [&](IRBuilder<> &builder, CallInst &call) { return read(builder, texture, call.getArgOperand(0)); });
}

} // namespace weftc
