// The specification's rules for images, on the host and in long double.
#pragma once

#include "kernel/scalar_type.h"

#include <CL/opencl.hpp>

#include <string>

namespace weft::test {

/// Red, green, blue and alpha.
using Colour = std::array<Number, 4>;
/// As a kernel passes it: the index of an array follows the other axes.
using Coordinate = std::array<Number, 4>;

struct ChannelType {
  std::string_view name;
  cl_channel_type value;
  ScalarType stored;
  bool isNormalized = false;

  /// What kernels read and write it as.
  ScalarType colourType() const;
};

struct ChannelOrder {
  std::string_view name;
  cl_channel_order value;
  std::vector<std::string_view> channels; ///< For each channel in memory, the letters of the components that it gives.
};

struct Format {
  ChannelOrder order;
  ChannelType type;

  size_t bytes() const { return order.channels.size() * type.stored.bytes(); }

  friend std::ostream &operator<<(std::ostream &stream, const Format &format) {
    return stream << format.order.name << '_' << format.type.name;
  }
};

const std::vector<ChannelOrder> &channelOrders();
std::vector<Format> formatsOf(cl_channel_order order);
Format formatOf(cl_channel_order order, cl_channel_type type);

struct ImageType {
  std::string name; ///< In OpenCL C.
  cl_mem_object_type value;
  int axes;
  bool isArray = false, isDepth = false;

  friend std::ostream &operator<<(std::ostream &stream, const ImageType &type) { return stream << type.name; }
};

extern const ImageType image1d, image1dArray, image1dBuffer, image2d, image2dArray, image2dDepth, image2dArrayDepth,
    image3d;

struct Sampler {
  bool isNormalized = false;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

/// Rows and slices are padded unless it `isDense`, and the padding is as random as the texels.
struct HostImage {
  /// Of `size`, the type takes as many elements as its coordinates have.
  HostImage(const ImageType &type, const Format &format, std::array<int, 3> size, bool isDense = false);

  /// Nothing outside the image is an error: it has the border colour, and ignores writes.
  Colour read(const Coordinate &at) const;
  void write(const Coordinate &at, const Colour &colour);
  Colour sample(const Sampler &sampler, const Coordinate &at) const;

  /// Every integer coordinate of the image, and of a margin around it.
  std::vector<Coordinate> coordinates(int margin) const;

  ImageType type;
  Format format;
  std::array<int, 3> size;       ///< In the order of a `Coordinate`; 1 beyond its end.
  std::array<size_t, 3> pitches; ///< Likewise.
  std::vector<std::byte> memory;

private:
  bool contains(const Coordinate &at) const;
  size_t offset(const Coordinate &at) const;
};

} // namespace weft::test
