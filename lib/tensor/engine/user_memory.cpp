#include "tensor/engine/user_memory.h"

namespace weft::tensor::detail {
namespace {

/// Another vendor's driver may keep a copy of memory that is less aligned than its own buffers.
bool worksInPlace(const DeviceState &device, const void *host) {
  return device.sharesHostMemory &&
         (isWeft(device.platform) || reinterpret_cast<uintptr_t>(host) % device.bufferAlignment == 0);
}

} // namespace

void adopt(Storage &storage, Block block, std::function<void()> release) {
  storage.isExternal = true;
  ++storage.loans;
  // No command can still use the memory, since each operation on it has waited.
  storage.block = {new Block(std::move(block)), [release = std::move(release)](Block *unused) mutable {
                     delete unused;
                     EngineLock lock(engineMutex());
                     if (release) EngineLock::afterUnlock(std::exchange(release, nullptr));
                   }};
}

Block blockOver(DeviceState &device, void *host, size_t bytes) {
  bool isCopy = !worksInPlace(device, host);
  return {.buffer = isCopy ? device.createBuffer(CL_MEM_READ_WRITE, bytes)
                           : device.createBuffer(CL_MEM_USE_HOST_PTR, bytes, host),
          .bytes = bytes,
          .host = static_cast<std::byte *>(host),
          .isCopy = isCopy};
}

std::shared_ptr<void> lend(const std::shared_ptr<Storage> &storage) {
  storage->isExternal = true;
  ++storage->loans;
  return {storage.get(), [storage](void *) {
            EngineLock lock(engineMutex());
            storage->isExternal = --storage->loans > 0;
          }};
}

bool needsOnlyAWait(const Storage &storage) {
  return storage.isExternal && storage.device().sharesHostMemory && !storage.block->isCopy;
}

void synchronizeAround(Storage &storage, ByteRange range, bool writes) {
  require(storage.writingMaps == 0 && (!writes || storage.readingMaps == 0),
          "accessor: device {} has its own memory, so an operation cannot {} a tensor while an accessor of it lives",
          storage.device().index, writes ? "write" : "read");
  std::shared_ptr<StreamState> stream = currentStream(storage.device());
  const std::shared_ptr<Block> &block = storage.block;
  const size_t start = range.begin, size = range.end - range.begin;
  EngineLock::afterUnlock([=] {
    if (block->isCopy && writes)
      check(clEnqueueReadBuffer(stream->queue.get(), block->buffer.get(), CL_TRUE, start, size, block->host + start, 0,
                                nullptr, nullptr),
            "copying a result to the application's memory");
    waitFor(*stream);
  });
  if (block->isCopy)
    check(clEnqueueWriteBuffer(stream->queue.get(), block->buffer.get(), CL_FALSE, start, size, block->host + start, 0,
                               nullptr, nullptr),
          "copying the application's memory to a device");
}

} // namespace weft::tensor::detail
