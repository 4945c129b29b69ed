#include "kernel/image/host_image.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace weft::test {
namespace {

constexpr std::string_view components = "rgba";

constexpr ChannelType channelTypes[] = {
    {"SNORM_INT8", CL_SNORM_INT8, charType, true},     {"SNORM_INT16", CL_SNORM_INT16, shortType, true},
    {"UNORM_INT8", CL_UNORM_INT8, ucharType, true},    {"UNORM_INT16", CL_UNORM_INT16, ushortType, true},
    {"SIGNED_INT8", CL_SIGNED_INT8, charType},         {"SIGNED_INT16", CL_SIGNED_INT16, shortType},
    {"SIGNED_INT32", CL_SIGNED_INT32, intType},        {"UNSIGNED_INT8", CL_UNSIGNED_INT8, ucharType},
    {"UNSIGNED_INT16", CL_UNSIGNED_INT16, ushortType}, {"UNSIGNED_INT32", CL_UNSIGNED_INT32, uintType},
    {"HALF_FLOAT", CL_HALF_FLOAT, halfType},           {"FLOAT", CL_FLOAT, floatType}};

bool goTogether(cl_channel_order order, const ChannelType &type) {
  switch (order) {
  case CL_BGRA:
  case CL_ARGB: return type.stored.bits == 8;
  case CL_INTENSITY:
  case CL_LUMINANCE: return type.colourType().isReal();
  case CL_DEPTH: return type.value == CL_UNORM_INT16 || type.value == CL_FLOAT;
  case CL_sRGBA: return type.value == CL_UNORM_INT8;
  default: return true;
  }
}

Number linearFromSrgb(Number value) {
  return value <= 0.04045L ? value / 12.92L : std::pow((value + 0.055L) / 1.055L, 2.4L);
}

Number toChannel(const ChannelType &type, Number value) {
  if (type.stored.isReal()) return type.stored.round(value);
  if (type.isNormalized) value = std::isnan(value) ? 0 : std::rint(floatType.round(value * type.stored.greatest()));
  return std::clamp(value, type.stored.least(), type.stored.greatest());
}

/// The texel that stands at `index` when the image goes on for ever.
Number extend(cl_addressing_mode addressing, Number index, Number size) {
  auto modulo = [&](Number period) { return index - period * std::floor(index / period); };
  switch (addressing) {
  case CL_ADDRESS_CLAMP_TO_EDGE: return std::clamp(index, 0.0L, size - 1);
  case CL_ADDRESS_REPEAT: return modulo(size);
  case CL_ADDRESS_MIRRORED_REPEAT: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
  default: return index;
  }
}

} // namespace

const ImageType image1d{"image1d_t", CL_MEM_OBJECT_IMAGE1D, 1},
    image1dArray{"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, true},
    image1dBuffer{"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1}, image2d{"image2d_t", CL_MEM_OBJECT_IMAGE2D, 2},
    image2dArray{"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, true},
    image2dDepth{"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D, 2, false, true},
    image2dArrayDepth{"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, true, true},
    image3d{"image3d_t", CL_MEM_OBJECT_IMAGE3D, 3};

ScalarType ChannelType::colourType() const {
  return isNormalized || stored.isReal() ? floatType : integerType(32, stored.isSigned());
}

const std::vector<ChannelOrder> &channelOrders() {
  static const std::vector<ChannelOrder> orders{{"R", CL_R, {"r"}},
                                                {"A", CL_A, {"a"}},
                                                {"RG", CL_RG, {"r", "g"}},
                                                {"RA", CL_RA, {"r", "a"}},
                                                {"RGBA", CL_RGBA, {"r", "g", "b", "a"}},
                                                {"BGRA", CL_BGRA, {"b", "g", "r", "a"}},
                                                {"ARGB", CL_ARGB, {"a", "r", "g", "b"}},
                                                {"INTENSITY", CL_INTENSITY, {"rgba"}},
                                                {"LUMINANCE", CL_LUMINANCE, {"rgb"}},
                                                {"DEPTH", CL_DEPTH, {"r"}},
                                                {"sRGBA", CL_sRGBA, {"r", "g", "b", "a"}}};
  return orders;
}

std::vector<Format> formatsOf(cl_channel_order order) {
  std::vector<Format> formats;
  for (const ChannelType &type : channelTypes)
    if (goTogether(order, type)) formats.push_back(formatOf(order, type.value));
  return formats;
}

Format formatOf(cl_channel_order order, cl_channel_type type) {
  return {*std::ranges::find(channelOrders(), order, &ChannelOrder::value),
          *std::ranges::find(channelTypes, type, &ChannelType::value)};
}

HostImage::HostImage(const ImageType &type, const Format &format, std::array<int, 3> size, bool isDense)
    : type(type), format(format), size(size) {
  std::fill(this->size.begin() + type.axes + type.isArray, this->size.end(), 1);
  pitches[0] = format.bytes();
  pitches[1] = pitches[0] * (this->size[0] + (isDense ? 0 : 3));
  pitches[2] = pitches[1] * (this->size[1] + !isDense);
  memory.resize(pitches[2] * this->size[2]);
  std::ranges::generate(memory, [generator = std::mt19937(memory.size())]() mutable { return std::byte(generator()); });
}

bool HostImage::contains(const Coordinate &at) const {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) { return at[axis] >= 0 && at[axis] < size[axis]; });
}

size_t HostImage::offset(const Coordinate &at) const {
  return at[0] * pitches[0] + at[1] * pitches[1] + at[2] * pitches[2];
}

Colour HostImage::read(const Coordinate &at) const {
  const ScalarType &stored = format.type.stored;
  Colour colour{0, 0, 0, 1};
  for (size_t index = 0; std::string_view letters : format.order.channels) {
    Number value = contains(at) ? stored.read(&memory[offset(at) + index++ * stored.bytes()]) : 0;
    if (format.type.isNormalized) value = std::max(value / stored.greatest(), -1.0L);
    if (format.order.value == CL_sRGBA && letters != "a") value = linearFromSrgb(value);
    for (char letter : letters) colour[components.find(letter)] = value;
  }
  return colour;
}

void HostImage::write(const Coordinate &at, const Colour &colour) {
  std::vector<Number> channels;
  channels.reserve(format.order.channels.size());
  for (std::string_view letters : format.order.channels)
    channels.push_back(toChannel(format.type, colour[components.find(letters.front())]));
  if (contains(at)) std::ranges::copy(format.type.stored.pack(channels), &memory[offset(at)]);
}

Colour HostImage::sample(const Sampler &sampler, const Coordinate &at) const {
  bool isLinear = sampler.filter == CL_FILTER_LINEAR;
  Colour sum{};
  for (int corner = 0; corner < (isLinear ? 1 << type.axes : 1); corner++) {
    Coordinate texel{};
    Number weight = 1;
    for (int axis = 0; axis < type.axes; axis++) {
      Number u = at[axis] * (sampler.isNormalized ? size[axis] : 1) - (isLinear ? 0.5 : 0);
      Number index = std::floor(u) + (corner >> axis & 1);
      if (isLinear) weight *= 1 - std::abs(u - index);
      texel[axis] = extend(sampler.addressing, index, size[axis]);
    }
    if (type.isArray) texel[type.axes] = extend(CL_ADDRESS_CLAMP_TO_EDGE, std::rint(at[type.axes]), size[type.axes]);
    Colour colour = read(texel);
    for (int component = 0; component < 4; component++) sum[component] += weight * colour[component];
  }
  return sum;
}

std::vector<Coordinate> HostImage::coordinates(int margin) const {
  auto around = [&](int axis) { return axis < type.axes + type.isArray ? margin : 0; };
  std::vector<Coordinate> all;
  for (int z = -around(2); z < size[2] + around(2); z++)
    for (int y = -around(1); y < size[1] + around(1); y++)
      for (int x = -margin; x < size[0] + margin; x++) all.push_back({Number(x), Number(y), Number(z)});
  return all;
}

} // namespace weft::test
