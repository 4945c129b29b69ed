#pragma once

#include "harness/device.h"
#include "kernel/image/host_image.h"

#include <gtest/gtest.h>

#include <optional>

namespace weft::test {

/// Whether a kernel is compiled for the format and the sampler that it gets, or for any.
enum class Code { Specialized, General };

/// How a kernel gets at an image.
struct Access {
  Code code = Code::Specialized;
  std::optional<Sampler> sampler = {};
  ScalarType coordinateType = intType;
  std::optional<ScalarType> colourType = {}; ///< By default, that of the format.
  bool isReadWrite = false;
};

/// Runs kernels that read or write one coordinate for each work-item.
class ImageKernels : public testing::Test {
protected:
  /// An image in the memory of `image`.
  cl::Memory share(HostImage &image, cl_mem_flags flags) const;

  /// Compares each component with the reference, rounded to the colour's type.
  void expectReads(HostImage image, const Access &access, const std::vector<Coordinate> &coordinates,
                   Number tolerance = 0);
  std::vector<Colour> read(HostImage &image, const Access &access, const std::vector<Coordinate> &coordinates);

  /// Compares all of the image's memory with the reference, padding included. `components` are used in turn.
  void expectWrites(HostImage image, const Access &access, const std::vector<Coordinate> &coordinates,
                    const std::vector<Number> &components);

  Device device;

private:
  /// `statement` sees `image`, `sampler`, `at` and `colour`. Returns what it left in `colours`.
  std::vector<std::byte> run(HostImage &image, const Access &access, cl_mem_flags flags, const std::string &statement,
                             const std::vector<Coordinate> &coordinates, std::vector<std::byte> colours);
};

} // namespace weft::test
