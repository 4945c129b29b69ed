// What a `Graph` holds: its launches, and all that the host must do around them at each replay.
#pragma once

#include "tensor/engine/storage.h"

#include <CL/cl_ext_weft.h>

namespace weft::tensor::detail {

struct Recording : std::enable_shared_from_this<Recording> {
  /// What the launches do with one storage.
  struct Use {
    std::weak_ptr<Block> block; ///< The one that they were given. `resize_` may replace it.
    ByteRange range;
    bool writes = false;
    bool isMadeHere = false;       ///< So each replay repeats a `resize_` within the step too.
    std::shared_ptr<Storage> keep; ///< Set if it is external: each replay needs it, even if no tensor is left.
  };

  /// A value that the step saved for a backward pass outside the graph. Each replay saves it anew.
  struct SavedVersion {
    std::weak_ptr<Storage> storage;
    std::weak_ptr<uint64_t> version;
  };

  Use &note(Storage &storage, ByteRange range, bool writes);
  /// For values that the next launch computes. It may be the memory of a temporary of the step that has ended.
  std::shared_ptr<Block> allocateTemporary(size_t bytes);
  void add(Launch launch);

  std::shared_ptr<StreamState> stream;
  std::vector<Launch> launches;                        ///< They keep their blocks out of the pool.
  std::multimap<size_t, std::shared_ptr<Block>> spare; ///< By size, while it is being made.
  std::map<std::weak_ptr<Storage>, Use, std::owner_less<>> uses;
  std::vector<SavedVersion> savedVersions;
  FaultMessages expectedFaults;
  std::vector<std::function<void()>> preparations; ///< Operations that come before each replay.
  Shared<cl_command_buffer_khr> commands;
  clEnqueueCommandBufferKHR_t *enqueue = nullptr;
};

/// The one that this thread is making, or null.
Recording *currentRecording();

} // namespace weft::tensor::detail
