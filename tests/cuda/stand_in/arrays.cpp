// CUDA arrays, surface objects and `sust`.
#include "cuda/stand_in/driver.h"
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cstring>

std::byte *CUarray_st::reach(size_t offset, size_t row, size_t slice, size_t size) {
  const size_t rowBytes = shape.width * shape.channels * stand_in::channelBytes(shape.format);
  stand_in::rule(offset + size <= rowBytes && row < shape.height && slice < shape.depth,
                 "an access is within its array");
  return &bytes[(slice * shape.height + row) * rowBytes + offset];
}

namespace stand_in {

void array3DCreate(ArrayHandle *handle, const ArrayShape *shape) {
  rule(std::has_single_bit(shape->channels) && shape->channels <= 4 && shape->depth > 0 &&
           std::max({shape->width, shape->height, shape->depth}) <= maxVolumeSide,
       "an array is a volume within the limits");
  const size_t size = shape->width * shape->height * shape->depth * shape->channels * channelBytes(shape->format);
  *handle = Handles<CUarray_st>::add({&currentContext(), *shape, std::vector(size, std::byte{0xCD})});
}

void arrayDestroy(ArrayHandle array) { Handles<CUarray_st>::remove(array); }

void surfObjectCreate(SurfaceHandle *handle, const TextureRows *resource) {
  rule(resource->resourceType == ResourceType::Array, "a surface is of an array");
  auto *array = std::bit_cast<ArrayHandle>(resource->address);
  rule(Handles<CUarray_st>::find(array)->shape.flags & allowsSurfaces, "an array was made for surfaces");
  *handle = std::bit_cast<SurfaceHandle>(Handles<Surface>::add({&currentContext(), array}));
}

void surfObjectDestroy(SurfaceHandle handle) { Handles<Surface>::remove(std::bit_cast<Surface *>(handle)); }

Step decodeSurface(Statement &s) {
  if (s.name != "sust" || !s.take("b") || !s.take("3d") || !s.take("trap")) return {};
  s.takeOneOf({"v2", "v4"});
  return [place = s.operands.at(0), values = s.operands.at(1), size = s.types.at(0).bits / 8](Thread &thread) {
    const Surface &surface = *Handles<Surface>::find(std::bit_cast<Surface *>(thread.read(place.at(0))));
    auto coordinate = [&](size_t axis) { return static_cast<uint32_t>(thread.read(place.at(1 + axis))); };
    const size_t bytes = size * values.size();
    rule(coordinate(0) % bytes == 0, "a store to a surface is aligned");
    std::byte *target =
        Handles<CUarray_st>::find(surface.array)->reach(coordinate(0), coordinate(1), coordinate(2), bytes);
    for (Operand operand : values) {
      const uint64_t value = thread.read(operand);
      target = static_cast<std::byte *>(mempcpy(target, &value, size));
    }
  };
}

} // namespace stand_in
