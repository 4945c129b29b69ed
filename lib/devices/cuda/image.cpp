#include "devices/cuda/image.h"

#include "devices/common/kernel_library.h"
#include "devices/cuda/memory.h"
#include "devices/cuda/transfers.h"

namespace weft::cuda {
namespace {

ChannelFormat channelFormatOf(cl_channel_type type) {
  switch (type) {
  case CL_UNORM_INT8: return ChannelFormat::UInt8;
  case CL_UNORM_INT16: return ChannelFormat::UInt16;
  case CL_SNORM_INT8: return ChannelFormat::Int8;
  case CL_SNORM_INT16: return ChannelFormat::Int16;
  case CL_HALF_FLOAT: return ChannelFormat::Half;
  default: return ChannelFormat::Float;
  }
}

Addressing addressingOf(uint32_t sampler) {
  switch (sampler & abi::AddressingMask) {
  case abi::ClampToEdge: return Addressing::Clamp;
  case abi::Repeat: return Addressing::Wrap;
  case abi::MirroredRepeat: return Addressing::Mirror;
  default: return Addressing::Border;
  }
}

bool isWithinLimits(const Gpu &gpu, const TextureRows &rows) {
  using enum DeviceAttribute;
  auto limit = [&](DeviceAttribute attribute) { return static_cast<size_t>(gpu.attribute(attribute)); };
  return rows.address % limit(TextureAlignment) == 0 && rows.pitch % limit(TexturePitchAlignment) == 0 &&
         rows.width <= limit(MaxTextureWidth) && rows.height <= limit(MaxTextureHeight) &&
         rows.pitch <= limit(MaxTexturePitch);
}

} // namespace

Image::Image(Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout)
    : gpu_(gpu), description_(gpu.memory().allocate(sizeof(abi::Image))),
      argument_(driver::imageArgument(description_->address(), layout)) {
  abi::Image description = driver::describeImage(pixels, layout);
  copyNow(gpu, description_->address(), addressOf(&description), sizeof description);
  const unsigned channelBytes = layout.format.filteredChannelBytes();
  if (layout.type != CL_MEM_OBJECT_IMAGE2D || !channelBytes) return;
  rows_ = {.address = pixels,
           .format = channelFormatOf(layout.format.type),
           .channels = static_cast<unsigned>(layout.pixelBytes / channelBytes),
           .width = layout.size[0],
           .height = layout.size[1],
           .pitch = layout.rowPitch};
  isTexture_ = isWithinLimits(gpu, rows_);
}

TextureHandle Image::texture(uint32_t sampler) const {
  std::lock_guard lock(mutex_);
  if (auto found = textures_.find(sampler); found != textures_.end()) return found->second.get();
  const Addressing addressing = addressingOf(sampler);
  const TextureSampling sampling{.addressing = {addressing, addressing, addressing},
                                 .isLinear = (sampler & abi::LinearFilter) != 0,
                                 .flags = sampler & abi::NormalizedCoordinates ? normalizedCoordinates : 0};
  OwnedTexture texture(gpu_, "create a texture", api().texObjectCreate, &rows_, &sampling, nullptr);
  return textures_.emplace(sampler, std::move(texture)).first->second.get();
}

} // namespace weft::cuda
