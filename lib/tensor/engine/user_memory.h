// Memory that the application can reach without the library: `from_blob`, DLPack and accessors. The application may
// change or read it between any two calls, so an operation on it is synchronous.
#pragma once

#include "tensor/engine/storage.h"

namespace weft::tensor::detail {

/// Makes `block` the storage's memory, and calls `release` when nothing uses it any more. That happens on the thread
/// that lets go of it last, and never under the engine's lock.
void adopt(Storage &storage, Block block, std::function<void()> release);

/// A block for the application's memory. A device that cannot work in place gets a copy.
Block blockOver(DeviceState &device, void *host, size_t bytes);

/// The storage counts as external for as long as the result lives. Needs the lock.
std::shared_ptr<void> lend(const std::shared_ptr<Storage> &storage);

/// Brings a device's copy of the range up to date. When the engine's lock is released, it copies back what was written,
/// and waits for the stream. So under one lock nothing may use the range after the launch that writes it.
void synchronizeAround(Storage &storage, ByteRange range, bool writes);

/// Whether the last function would only wait: there is nothing to copy, and no accessor can hold a copy.
bool needsOnlyAWait(const Storage &storage);

} // namespace weft::tensor::detail
