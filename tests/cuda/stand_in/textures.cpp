// Texture objects and `tex`, as the appendix on texture fetching in CUDA's programming guide defines them.
#include "cuda/stand_in/driver.h"
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace stand_in {
namespace {

size_t channelBytes(ChannelFormat format) {
  return format == ChannelFormat::Float ? 4 : format == ChannelFormat::UInt8 || format == ChannelFormat::Int8 ? 1 : 2;
}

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
float fetch(const Texture &texture, float x, float y, size_t channel) {
  const TextureRows &rows = texture.rows;
  if (channel >= rows.channels) return NAN;
  const Taps across(texture.sampling, 0, x, rows.width), down(texture.sampling, 1, y, rows.height);
  const size_t bytes = channelBytes(rows.format);
  double sum = -0.0;
  for (size_t corner = 0; corner < (texture.sampling.isLinear ? 4 : 1); ++corner) {
    const int64_t column = across.positions[corner % 2], row = down.positions[corner / 2];
    const Address address = rows.address + row * rows.pitch + (column * rows.channels + channel) * bytes;
    const float value =
        column < 0 || row < 0 ? 0 : channelAt(memory().reach(texture.context->gpu, address, bytes), rows.format);
    sum += across.weights[corner % 2] * down.weights[corner / 2] * value;
  }
  return static_cast<float>(sum);
}

} // namespace

void texObjectCreate(TextureHandle *handle, const TextureRows *rows, const TextureSampling *sampling,
                     const CUDA_RESOURCE_VIEW_DESC_st *view) {
  rule(!view && rows->address % textureAlignment == 0 && rows->pitch % texturePitchAlignment == 0,
       "a texture's memory is aligned");
  rule(std::has_single_bit(rows->channels) && rows->channels <= 4 &&
           std::max(rows->width, rows->height) <= maxTextureSide &&
           rows->width * rows->channels * channelBytes(rows->format) <= rows->pitch && rows->pitch <= maxPitch,
       "a texture is within the limits");
  rule(sampling->flags & normalizedCoordinates || sampling->addressing[0] == Addressing::Clamp,
       "coordinates that are not normalised are clamped");
  *handle = std::bit_cast<TextureHandle>(Handles<Texture>::add({&currentContext(), *rows, *sampling}));
}

void texObjectDestroy(TextureHandle handle) { Handles<Texture>::remove(std::bit_cast<Texture *>(handle)); }

Step decodeTexture(Statement &s) {
  if (s.name != "tex" || !s.take("2d") || !s.take("v4") || s.types.at(1).kind != 'f') return {};
  return [results = s.operands.at(0), sources = s.operands.at(1)](Thread &thread) {
    const Texture &texture = *Handles<Texture>::find(std::bit_cast<Texture *>(thread.read(sources.at(0))));
    auto real = [&](size_t index) {
      return std::bit_cast<float>(static_cast<uint32_t>(thread.read(sources.at(index))));
    };
    const float x = real(1), y = real(2);
    for (size_t channel = 0; channel < 4; ++channel)
      thread.write(results.at(channel), std::bit_cast<uint32_t>(fetch(texture, x, y, channel)));
  };
}

} // namespace stand_in
