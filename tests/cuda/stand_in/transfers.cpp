// Allocating, copying and setting memory.
#include "cuda/stand_in/driver.h"

#include <bit>
#include <cstring>

namespace stand_in {
namespace {

std::byte *reach(Address address, size_t size) {
  return memory().knows(address) ? memory().reach(currentContext().gpu, address, size)
                                 : std::bit_cast<std::byte *>(address);
}

template <class Element> void set(Address address, Element value, size_t count, StreamHandle stream) {
  rule(address % sizeof value == 0 && memory().knows(address), "what is set is aligned memory of CUDA's");
  Handles<CUstream_st>::find(stream)->add(
      [=] { std::fill_n(reinterpret_cast<Element *>(reach(address, count * sizeof value)), count, value); });
}

void copyToArray(const Copy3D::Side &target, size_t y, size_t z, Address source, size_t size, StreamHandle stream) {
  copiedBytes += size;
  Handles<CUstream_st>::find(stream)->add([=] {
    std::memcpy(Handles<CUarray_st>::find(target.array)->reach(target.x, target.y + y, target.z + z, size),
                reach(source, size), size);
  });
}

} // namespace

void memAlloc(Address *address, size_t size) {
  *address = memory().allocate(currentContext().gpu, size, MemoryKind::Device);
}

void memPoolCreate(PoolHandle *pool, const PoolProperties *properties) {
  rule(setting("STAND_IN_POOLS", 1), "only a GPU with pools is asked for one");
  static auto &pools = *new std::deque<CUmemPoolHandle_st>;
  *pool = &pools.emplace_back(properties->device);
}

void memPoolSetAttribute(PoolHandle, PoolAttribute, void *) {}

void memPoolSetAccess(PoolHandle pool, const PoolAccess *list, size_t count) {
  for (const PoolAccess &access : std::span(list, count)) {
    int can = 0;
    deviceCanAccessPeer(&can, access.device, pool->gpu);
    rule(can, "a pool is opened only to a GPU that can reach it");
    pool->peers.insert(access.device);
  }
}

void memAllocFromPoolAsync(Address *address, size_t size, PoolHandle pool, StreamHandle stream) {
  Handles<CUstream_st>::find(stream);
  *address = memory().allocate(pool->gpu, size, MemoryKind::Device, &pool->peers);
  memory().setPending(*address, true);
  stream->add([start = *address] { memory().setPending(start, false); });
}

/// It runs at once, which is the earliest that CUDA allows.
void memFreeAsync(Address address, StreamHandle stream) {
  Handles<CUstream_st>::find(stream)->drain();
  memory().free(address, false);
}

void memPrefetchAsync(Address address, size_t size, int device, StreamHandle stream) {
  rule(size && memory().isManaged(address, size), "what is prefetched is managed memory");
  rule(device == hostDevice || device == currentContext().gpu, "memory is prefetched to the host or the stream's GPU");
  Handles<CUstream_st>::find(stream)->add([] {});
}

void memAllocManaged(Address *address, size_t size, unsigned flags) {
  rule(flags == attachGlobal, "managed memory that any stream uses is attached globally");
  *address = memory().allocate(currentContext().gpu, size, MemoryKind::Managed);
}

void memHostAlloc(void **pointer, size_t size, unsigned) {
  *pointer = std::bit_cast<void *>(memory().allocate(currentContext().gpu, size, MemoryKind::Pinned));
}

void memFree(Address address) {
  currentContext();
  memory().free(address, false);
}

void memFreeHost(void *pointer) {
  currentContext();
  memory().free(reinterpret_cast<Address>(pointer), true);
}

void memcpyAsync(Address target, Address source, size_t size, StreamHandle stream) {
  rule(target + size <= source || source + size <= target, "the two sides of a copy do not overlap");
  copiedBytes += size;
  Handles<CUstream_st>::find(stream)->add([=] { std::memcpy(reach(target, size), reach(source, size), size); });
}

void memcpy3DAsync(const Copy3D *copy, StreamHandle stream) {
  const bool isToArray = copy->target.type == MemoryType::Array;
  for (const Copy3D::Side &side : {copy->source, isToArray ? copy->source : copy->target}) {
    rule(side.type == MemoryType::Unified && !side.level && !side.reserved, "a side is a unified address");
    rule(side.pitch >= side.x + copy->rowBytes && side.pitch <= maxPitch,
         "a pitch holds a row, and is within the limit");
    rule(side.height >= side.y + copy->rows, "a height holds the rows");
  }
  for (size_t z = 0; z < copy->slices; ++z)
    for (size_t y = 0; y < copy->rows; ++y) {
      auto row = [&](const Copy3D::Side &side) {
        return side.address + ((side.z + z) * side.height + side.y + y) * side.pitch + side.x;
      };
      if (isToArray)
        copyToArray(copy->target, y, z, row(copy->source), copy->rowBytes, stream);
      else
        memcpyAsync(row(copy->target), row(copy->source), copy->rowBytes, stream);
    }
}

void memsetD8Async(Address address, unsigned char value, size_t count, StreamHandle stream) {
  set(address, value, count, stream);
}
void memsetD16Async(Address address, unsigned short value, size_t count, StreamHandle stream) {
  set(address, value, count, stream);
}
void memsetD32Async(Address address, unsigned value, size_t count, StreamHandle stream) {
  set(address, value, count, stream);
}

} // namespace stand_in
