#include "tensor/engine/recording.h"
#include "tensor/engine/user_memory.h"

namespace weft::tensor {

using namespace detail;

namespace {

thread_local Recording *recordingOfThread = nullptr;

/// Since revision 0.9.8 a command buffer may be enqueued while it is pending.
bool hasCommandBuffers(const DeviceState &device) {
  size_t size = 0;
  clGetDeviceInfo(device.handle, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &size);
  std::vector<cl_name_version> extensions(size / sizeof(cl_name_version));
  clGetDeviceInfo(device.handle, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, extensions.data(), nullptr);
  return std::ranges::any_of(extensions, [](const cl_name_version &extension) {
    return std::string_view(extension.name) == "cl_khr_command_buffer" && extension.version >= CL_MAKE_VERSION(0, 9, 8);
  });
}

void makeCommandBuffer(Recording &recording) {
  cl_platform_id platform = recording.stream->device.platform;
  cl_command_queue queue = recording.stream->queue.get();
  recording.commands = create("making a command buffer", WEFT_FIND_EXTENSION(platform, clReleaseCommandBufferKHR),
                              WEFT_FIND_EXTENSION(platform, clCreateCommandBufferKHR), 1, &queue, nullptr);
  for (const Launch &launch : recording.launches) {
    cl_kernel kernel = launch.setArguments();
    check(WEFT_FIND_EXTENSION(platform, clCommandNDRangeKernelKHR)(
              recording.commands.get(), nullptr, nullptr, kernel, 3, nullptr, launch.global.data(),
              launch.local[0] ? launch.local.data() : nullptr, 0, nullptr, nullptr, nullptr),
          "recording a kernel");
  }
  check(WEFT_FIND_EXTENSION(platform, clFinalizeCommandBufferKHR)(recording.commands.get()),
        "finishing a command buffer");
  recording.enqueue = WEFT_FIND_EXTENSION(platform, clEnqueueCommandBufferKHR);
}

/// Does for all launches at once what each operation does for its own.
void announceUses(const Recording &recording) {
  bool waits = false;
  for (const auto &[used, use] : recording.uses) {
    std::shared_ptr<Storage> storage = used.lock();
    if (!storage) continue;
    require(storage->block == use.block.lock(), "replay: resize_ has moved a tensor of the graph to other memory");
    if (use.writes) storage->prepareWrite();
    // A model has hundreds of weights that are read in place, and one wait serves them all.
    const bool onlyWaits = needsOnlyAWait(*storage) && use.range.begin != use.range.end && !currentRecording();
    if (!onlyWaits || !std::exchange(waits, true)) storage->announceUse(use.range, use.writes);
  }
  for (const auto &[saved, version] : recording.savedVersions)
    if (auto storage = saved.lock())
      if (auto expected = version.lock()) *expected = storage->version;
  for (const auto &[identifier, message] : recording.expectedFaults) expectFault(*recording.stream, message);
}

} // namespace

Recording *detail::currentRecording() { return recordingOfThread; }

Recording::Use &Recording::note(Storage &storage, ByteRange range, bool writes) {
  Use &use = uses.try_emplace(storage.weak_from_this(), Use{storage.block, range}).first->second;
  use.range = {std::min(use.range.begin, range.begin), std::max(use.range.end, range.end)};
  use.writes |= writes;
  if (storage.isExternal) use.keep = storage.shared_from_this();
  return use;
}

std::shared_ptr<Block> Recording::allocateTemporary(size_t bytes) {
  const auto fitting = spare.lower_bound(bytes);
  const std::shared_ptr<Block> lender =
      fitting != spare.end() && fitting->first <= 2 * bytes ? spare.extract(fitting).mapped() : stream->allocate(bytes);
  return {new Block{.buffer = lender->buffer, .bytes = lender->bytes, .lender = lender},
          [owner = weak_from_this()](Block *block) {
            const std::unique_ptr<Block> ended(block);
            EngineLock lock(engineMutex());
            std::ranges::move(block->otherStreams, std::back_inserter(block->lender->otherStreams));
            if (const auto recording = owner.lock(); recording && recording.get() == recordingOfThread)
              recording->spare.emplace(block->bytes, block->lender);
          }};
}

void Recording::add(Launch launch) {
  for (auto &argument : launch.arguments)
    if (auto *block = std::get_if<std::shared_ptr<Block>>(&argument); block && (*block)->lender)
      *block = std::shared_ptr((*block)->lender);
  launches.push_back(std::move(launch));
}

Graph::Graph(const std::function<void()> &step, const Stream &stream) : recording_(std::make_shared<Recording>()) {
  // Other threads wait, so that none of their work is recorded.
  EngineLock lock(engineMutex());
  require(!recordingOfThread, "making a graph cannot be part of a graph");
  StreamState &state = *(recording_->stream = stream.state());
  StreamGuard guard(stream);
  computeDeferred(state);
  recordingOfThread = state.recording = recording_.get();
  std::shared_ptr<void> stop(nullptr, [&](void *) { recordingOfThread = state.recording = nullptr; });
  step();
  computeDeferred(state);
  recording_->spare.clear();
  std::erase_if(recording_->uses, [](const auto &entry) { return entry.first.expired(); });
  for (auto &[used, use] : recording_->uses)
    if (std::shared_ptr<Storage> storage = used.lock(); storage && use.isMadeHere) use.block = storage->block;
  // What the step itself overwrites after saving it stays invalid.
  std::erase_if(recording_->savedVersions, [](const Recording::SavedVersion &saved) {
    auto storage = saved.storage.lock();
    auto version = saved.version.lock();
    return !storage || !version || *version != storage->version;
  });
  if (hasCommandBuffers(state.device)) makeCommandBuffer(*recording_);
}

void Graph::replay() const {
  EngineLock lock(engineMutex());
  const Recording &recording = *recording_;
  StreamState &stream = *recording.stream;
  // A command buffer belongs to its queue, so events put it in its place in another stream.
  const Stream own(recording.stream), current = Stream::current(own.device());
  if (own != current) own.wait_stream(current);
  {
    StreamGuard guard(own);
    for (const std::function<void()> &prepare : recording.preparations) prepare();
    // What is deferred may read what the graph writes.
    computeDeferred(stream);
    announceUses(recording);
    if (recording.commands && !stream.recording) {
      if (std::ranges::any_of(recording.launches, &Launch::isUsers)) stream.upToUsers = stream.enqueued + 1;
      check(recording.enqueue(0, nullptr, recording.commands.get(), 0, nullptr, nullptr), "replaying a graph");
      stream.addBacklog(recording.launches.size() + 1);
    } else {
      for (const Launch &launch : recording.launches) stream.run(launch);
    }
  }
  if (own != current) current.wait_stream(own);
}

} // namespace weft::tensor
