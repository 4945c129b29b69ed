// Texture objects and `tex`, as the appendix on texture fetching in CUDA's programming guide defines them.
#include "cuda/stand_in/driver.h"
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace stand_in {
namespace {

template <class Number> float numberAt(const std::byte *bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  if constexpr (std::is_integral_v<Number>)
    return std::max(-1.0F, static_cast<float>(number) / std::numeric_limits<Number>::max());
  return static_cast<float>(number);
}

float channelAt(const std::byte *bytes, ChannelFormat format) {
  switch (format) {
  case ChannelFormat::UInt8: return numberAt<uint8_t>(bytes);
  case ChannelFormat::UInt16: return numberAt<uint16_t>(bytes);
  case ChannelFormat::Int8: return numberAt<int8_t>(bytes);
  case ChannelFormat::Int16: return numberAt<int16_t>(bytes);
  case ChannelFormat::Half: return numberAt<_Float16>(bytes);
  default: return numberAt<float>(bytes);
  }
}

/// The texels along one axis that a read combines. A position of -1 is the border.
struct Taps {
  Taps(const TextureSampling &sampling, size_t axis, double coordinate, size_t texels) {
    const auto size = static_cast<double>(texels);
    const Addressing addressing = sampling.addressing[axis];
    if (addressing == Addressing::Wrap) coordinate -= std::floor(coordinate);
    if (addressing == Addressing::Mirror) coordinate = std::fabs(std::remainder(coordinate, 2));
    if (sampling.flags & normalizedCoordinates) coordinate *= size;
    coordinate = std::fmin(std::fmax(coordinate - 0.5 * sampling.isLinear, -2), size + 1);
    const double first = std::floor(coordinate);
    // The weights have eight bits.
    const double second = sampling.isLinear ? std::rint((coordinate - first) * 256) / 256 : 0;
    weights = {1 - second, second};
    for (size_t tap = 0; tap < 2; ++tap) {
      double at = first + static_cast<double>(tap);
      if (addressing == Addressing::Wrap) at = std::fmod(at + 2 * size, size);
      const double inside = std::clamp(at, 0.0, size - 1);
      positions[tap] = addressing == Addressing::Border && at != inside ? -1 : static_cast<int64_t>(inside);
    }
  }

  std::array<int64_t, 2> positions{};
  std::array<double, 2> weights{};
};

/// CUDA does not say what a channel that the texture lacks reads as.
float fetch(const Texture &texture, std::span<const float> coordinate, size_t channel) {
  const TextureRows &rows = texture.rows;
  const bool isVolume = rows.resourceType == ResourceType::Array;
  rule(coordinate.size() == (isVolume ? 3 : 2), "a texture is read with its own geometry");
  CUarray_st *array = isVolume ? Handles<CUarray_st>::find(std::bit_cast<ArrayHandle>(rows.address)).get() : nullptr;
  const ArrayShape shape = isVolume ? array->shape : ArrayShape{rows.width, rows.height, 1, rows.format, rows.channels};
  if (channel >= shape.channels) return NAN;
  std::vector<Taps> taps;
  taps.reserve(coordinate.size());
  for (size_t axis = 0; axis < coordinate.size(); ++axis)
    taps.emplace_back(texture.sampling, axis, coordinate[axis],
                      std::array{shape.width, shape.height, shape.depth}[axis]);
  const size_t bytes = channelBytes(shape.format);
  double sum = -0.0;
  for (size_t corner = 0; corner < (texture.sampling.isLinear ? 1U << taps.size() : 1); ++corner) {
    std::array<int64_t, 3> at{};
    double weight = 1;
    for (size_t axis = 0; axis < taps.size(); ++axis) {
      at[axis] = taps[axis].positions[corner >> axis & 1];
      weight *= taps[axis].weights[corner >> axis & 1];
    }
    const size_t offset = (at[0] * shape.channels + channel) * bytes;
    auto texel = [&] {
      return isVolume ? array->reach(offset, at[1], at[2], bytes)
                      : memory().reach(texture.context->gpu, rows.address + at[1] * rows.pitch + offset, bytes);
    };
    sum += weight * (std::ranges::min(at) < 0 ? 0 : channelAt(texel(), shape.format));
  }
  return static_cast<float>(sum);
}

void checkRows(const TextureRows *rows) {
  rule(rows->address % textureAlignment == 0 && rows->pitch % texturePitchAlignment == 0,
       "a texture's memory is aligned");
  rule(std::has_single_bit(rows->channels) && rows->channels <= 4 &&
           std::max(rows->width, rows->height) <= maxTextureSide &&
           rows->width * rows->channels * channelBytes(rows->format) <= rows->pitch && rows->pitch <= maxPitch,
       "a texture is within the limits");
}

} // namespace

size_t channelBytes(ChannelFormat format) {
  return format == ChannelFormat::Float ? 4 : format == ChannelFormat::UInt8 || format == ChannelFormat::Int8 ? 1 : 2;
}

void texObjectCreate(TextureHandle *handle, const TextureRows *rows, const TextureSampling *sampling,
                     const CUDA_RESOURCE_VIEW_DESC_st *view) {
  rule(!view, "a texture has no view");
  if (rows->resourceType == ResourceType::Rows) checkRows(rows);
  rule(sampling->flags & normalizedCoordinates || sampling->addressing[0] == Addressing::Clamp,
       "coordinates that are not normalised are clamped");
  *handle = std::bit_cast<TextureHandle>(Handles<Texture>::add({&currentContext(), *rows, *sampling}));
}

void texObjectDestroy(TextureHandle handle) { Handles<Texture>::remove(std::bit_cast<Texture *>(handle)); }

Step decodeTexture(Statement &s) {
  if (s.name != "tex") return {};
  const size_t axes = 2 + s.takeOneOf({"2d", "3d"});
  if (axes > 3 || !s.take("v4") || s.types.at(1).kind != 'f') return {};
  return [axes, results = s.operands.at(0), sources = s.operands.at(1)](Thread &thread) {
    const Texture &texture = *Handles<Texture>::find(std::bit_cast<Texture *>(thread.read(sources.at(0))));
    std::vector<float> coordinate(axes);
    for (size_t axis = 0; axis < axes; ++axis)
      coordinate[axis] = std::bit_cast<float>(static_cast<uint32_t>(thread.read(sources.at(1 + axis))));
    for (size_t channel = 0; channel < 4; ++channel)
      thread.write(results.at(channel), std::bit_cast<uint32_t>(fetch(texture, coordinate, channel)));
  };
}

} // namespace stand_in
