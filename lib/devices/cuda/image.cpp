#include "devices/cuda/image.h"

#include "devices/common/kernel_library.h"
#include "devices/cuda/memory.h"
#include "devices/cuda/transfers.h"
#include "support/log.h"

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

bool isWithinLimits(const Gpu &gpu, const TextureRows &rows, const driver::ImageLayout &layout) {
  using enum DeviceAttribute;
  auto limit = [&](DeviceAttribute attribute) { return static_cast<size_t>(gpu.attribute(attribute)); };
  // A mirror would not learn what the host writes to memory that it shares.
  if (layout.type == CL_MEM_OBJECT_IMAGE3D)
    return rows.width <= limit(MaxVolumeWidth) && rows.height <= limit(MaxVolumeHeight) &&
           layout.size[2] <= limit(MaxVolumeDepth) && rows.pitch <= limit(MaxPitch) &&
           layout.slicePitch % rows.pitch == 0 &&
           placeOf({nullptr, layout.whole().shifted(rows.address)}) == Place::Pageable;
  return layout.type == CL_MEM_OBJECT_IMAGE2D && rows.address % limit(TextureAlignment) == 0 &&
         rows.pitch % limit(TexturePitchAlignment) == 0 && rows.width <= limit(MaxTextureWidth) &&
         rows.height <= limit(MaxTextureHeight) && rows.pitch <= limit(MaxTexturePitch);
}

} // namespace

Image::Image(Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout)
    : gpu_(gpu), description_(gpu.memory().allocate(sizeof(abi::Image))),
      argument_(driver::imageArgument(description_->address(), layout)), layout_(layout) {
  abi::Image description = driver::describeImage(pixels, layout);
  copyNow(gpu, description_->address(), addressOf(&description), sizeof description);
  const unsigned channelBytes = layout.format.filteredChannelBytes();
  if (!channelBytes) return;
  rows_ = {.address = pixels,
           .format = channelFormatOf(layout.format.type),
           .channels = static_cast<unsigned>(layout.pixelBytes / channelBytes),
           .width = layout.size[0],
           .height = layout.size[1],
           .pitch = layout.rowPitch};
  isTexture_ = isWithinLimits(gpu, rows_, layout);
}

void Image::prepareTexture() const {
  std::lock_guard lock(mutex_);
  if (layout_.type != CL_MEM_OBJECT_IMAGE3D || mirror_ || !isTexture_) return;
  try {
    auto mirror = std::make_unique<Mirror>(gpu_, rows_, layout_);
    // A kernel that is running may or may not see it. The first refresh follows that kernel, and copies all.
    const uint64_t surface = mirror->surface() + 1;
    copyNow(gpu_, description_->address() + offsetof(abi::Image, surface), addressOf(&surface), sizeof surface);
    mirror_ = std::move(mirror);
  } catch (const Error &error) {
    log(fmt::format("a 3-D image is filtered without the texture units: {}", error.what()));
    isTexture_ = false;
  }
}

TextureHandle Image::texture(uint32_t sampler) const {
  std::lock_guard lock(mutex_);
  if (auto found = textures_.find(sampler); found != textures_.end()) return found->second.get();
  const Addressing addressing = addressingOf(sampler);
  const TextureSampling sampling{.addressing = {addressing, addressing, addressing},
                                 .isLinear = (sampler & abi::LinearFilter) != 0,
                                 .flags = sampler & abi::NormalizedCoordinates ? normalizedCoordinates : 0};
  const TextureRows resource = mirror_ ? TextureRows::of(mirror_->array()) : rows_;
  OwnedTexture texture(gpu_, "create a texture", api().texObjectCreate, &resource, &sampling, nullptr);
  return textures_.emplace(sampler, std::move(texture)).first->second.get();
}

} // namespace weft::cuda
