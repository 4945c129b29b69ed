#include "kernel/image/image_kernels.h"

#include <fmt/format.h>

#include <cmath>

namespace weft::test {
namespace {

/// Only a kernel's first images and samplers are specialised for.
constexpr int samplersThatHideTheRest = 8;

ScalarType colourTypeOf(const HostImage &image, const Access &access) {
  return access.colourType.value_or(image.format.type.colourType());
}

/// The end of the built-in function's name.
std::string_view suffixOf(const ScalarType &type) { return type.name.substr(0, type.isSigned() ? 1 : 2); }

std::string sourceOf(const HostImage &image, const Access &access, cl_mem_flags flags, const std::string &statement) {
  constexpr const char *selections[] = {".x", ".xy", ""};
  std::string fillers;
  for (int index = 0; access.code == Code::General && index < samplersThatHideTheRest; index++)
    fillers += fmt::format("sampler_t filler{}, ", index);
  const char *qualifier = flags == CL_MEM_READ_ONLY ? "read_only" : "write_only";
  return fmt::format(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void test({}{} {} image, sampler_t sampler, global {}4 *coordinates, global {}4 *colours) {{
      #define at coordinates[get_global_id(0)]{}
      #define colour colours[get_global_id(0)]{}
      {};
    }})",
                     fillers, access.isReadWrite ? "read_write" : qualifier, image.type.name,
                     access.coordinateType.name, colourTypeOf(image, access).name,
                     selections[image.type.axes + image.type.isArray - 1], image.type.isDepth ? ".x" : "", statement);
}

bool agree(Number actual, Number expected, Number tolerance) {
  return actual == expected || std::abs(actual - expected) <= tolerance || (std::isnan(actual) && std::isnan(expected));
}

} // namespace

cl::Memory ImageKernels::share(HostImage &image, cl_mem_flags flags) const {
  const ImageType &type = image.type;
  cl_image_format format{image.format.order.value, image.format.type.value};
  cl_image_desc description{};
  description.image_type = type.value;
  description.image_width = image.size[0];
  cl::Buffer buffer;
  if (type.value == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    buffer = cl::Buffer(device.context, CL_MEM_USE_HOST_PTR, image.memory.size(), image.memory.data());
    description.buffer = buffer();
  } else {
    flags |= CL_MEM_USE_HOST_PTR;
    description.image_height = image.size[1];
    description.image_depth = image.size[2];
    description.image_row_pitch = image.pitches[1];
    if (type.isArray) description.image_array_size = image.size[type.axes];
    if (type.isArray || type.axes == 3) description.image_slice_pitch = image.pitches[std::min(type.axes, 2)];
  }
  cl_int status = CL_SUCCESS;
  cl::Memory memory(
      clCreateImage(device.context(), flags, &format, &description, buffer() ? nullptr : image.memory.data(), &status),
      false);
  if (status != CL_SUCCESS) throw cl::Error(status, "clCreateImage");
  return memory;
}

std::vector<std::byte> ImageKernels::run(HostImage &image, const Access &access, cl_mem_flags flags,
                                         const std::string &statement, const std::vector<Coordinate> &coordinates,
                                         std::vector<std::byte> colours) {
  // Each run has a program of its own, since one kernel is specialised only a few times.
  cl::Program program = device.build(sourceOf(image, access, flags, statement), "-cl-std=CL3.0");

  std::vector<Number> numbers;
  for (const Coordinate &at : coordinates) numbers.insert(numbers.end(), at.begin(), at.end());
  std::vector<std::byte> packed = access.coordinateType.pack(numbers);
  cl::Buffer coordinateBuffer(device.context, CL_MEM_COPY_HOST_PTR, packed.size(), packed.data());
  cl::Buffer colourBuffer(device.context, CL_MEM_COPY_HOST_PTR, colours.size(), colours.data());
  cl::Memory memory = share(image, access.isReadWrite ? CL_MEM_READ_WRITE : flags);
  Sampler modes = access.sampler.value_or(Sampler());
  cl::Sampler sampler(device.context, modes.isNormalized, modes.addressing, modes.filter);
  cl::Sampler filler(device.context, false, CL_ADDRESS_NONE, CL_FILTER_NEAREST);

  cl::Kernel kernel(program, "test");
  cl_uint index = 0;
  while (access.code == Code::General && index < samplersThatHideTheRest) kernel.setArg(index++, filler);
  kernel.setArg(index++, memory);
  kernel.setArg(index++, sampler);
  kernel.setArg(index++, coordinateBuffer);
  kernel.setArg(index++, colourBuffer);
  device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, coordinates.size());
  device.queue.enqueueReadBuffer(colourBuffer, CL_TRUE, 0, colours.size(), colours.data());
  // A mapping brings what the kernel wrote to the application's memory.
  cl::Image2D mapped(memory(), true);
  auto extent = [&](cl_image_info name) {
    size_t size = 0;
    mapped.getImageInfo(name, &size);
    return size;
  };
  std::vector<size_t> sizes{extent(CL_IMAGE_WIDTH), extent(CL_IMAGE_HEIGHT), extent(CL_IMAGE_DEPTH),
                            extent(CL_IMAGE_ARRAY_SIZE)};
  std::erase(sizes, 0);
  sizes.resize(3, 1);
  size_t rowPitch = 0, slicePitch = 0;
  device.queue.enqueueUnmapMemObject(mapped, device.queue.enqueueMapImage(mapped, CL_TRUE, CL_MAP_READ, {0, 0, 0},
                                                                          {sizes[0], sizes[1], sizes[2]}, &rowPitch,
                                                                          &slicePitch));
  device.queue.finish();
  return colours;
}

std::vector<Colour> ImageKernels::read(HostImage &image, const Access &access,
                                       const std::vector<Coordinate> &coordinates) {
  ScalarType type = colourTypeOf(image, access);
  std::vector<std::byte> results =
      run(image, access, CL_MEM_READ_ONLY,
          fmt::format("colour = read_image{}(image, {}at)", suffixOf(type), access.sampler ? "sampler, " : ""),
          coordinates, std::vector<std::byte>(coordinates.size() * 4 * type.bytes()));
  std::vector<Colour> colours(coordinates.size());
  for (size_t index = 0; index < 4 * colours.size(); index++)
    colours[index / 4][index % 4] = type.read(&results[index * type.bytes()]);
  return colours;
}

void ImageKernels::expectReads(HostImage image, const Access &access, const std::vector<Coordinate> &coordinates,
                               Number tolerance) {
  ScalarType type = colourTypeOf(image, access);
  std::vector<Colour> colours = read(image, access, coordinates);
  for (size_t index = 0; index < colours.size(); index++) {
    const Coordinate &at = coordinates[index];
    Colour expected = image.sample(access.sampler.value_or(Sampler()), at);
    for (int component = 0; component < (image.type.isDepth ? 1 : 4); component++) {
      Number actual = colours[index][component];
      Number wanted = type.isReal() ? type.round(expected[component]) : expected[component];
      ASSERT_TRUE(agree(actual, wanted, tolerance))
          << image.type << ' ' << image.format
          << fmt::format(": component {} at ({}) is {}, not {}", component, fmt::join(at, ", "), actual, wanted);
    }
  }
}

void ImageKernels::expectWrites(HostImage image, const Access &access, const std::vector<Coordinate> &coordinates,
                                const std::vector<Number> &components) {
  ScalarType type = colourTypeOf(image, access), stored = image.format.type.stored;
  HostImage expected = image;
  std::vector<Number> colours;
  for (const Coordinate &at : coordinates) {
    Colour colour;
    for (Number &component : colour)
      component = colours.emplace_back(type.fromBits(type.toBits(components[colours.size() % components.size()])));
    expected.write(at, colour);
  }
  run(image, access, CL_MEM_WRITE_ONLY, fmt::format("write_image{}(image, at, colour)", suffixOf(type)), coordinates,
      type.pack(colours));
  for (size_t offset = 0; offset < image.memory.size(); offset += stored.bytes()) {
    Number actual = stored.read(&image.memory[offset]), wanted = stored.read(&expected.memory[offset]);
    ASSERT_TRUE(agree(actual, wanted, 0))
        << image.type << ' ' << image.format << fmt::format(": byte {} has {}, not {}", offset, actual, wanted);
  }
}

} // namespace weft::test
