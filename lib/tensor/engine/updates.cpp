#include "tensor/engine/recording.h"
#include "tensor/engine/storage.h"

namespace weft::tensor::detail {
namespace {

/// One thread updates this many in about the time of a launch.
constexpr int64_t maxUpdatedElements = 2048;

constexpr std::string_view updatesKernel = R"(
typedef struct {
  uint targetStart, sourceStart;
  float number;
  ushort count;
  uchar operation, target, source;
} Step;
typedef struct { Step all[MAX_STEPS]; } Steps;

#define UPDATE(operator) \
  if (step.source == MAX_BUFFERS) for (int i = 0; i < step.count; i++) x[i] operator step.number; \
  else for (int i = 0; i < step.count; i++) x[i] operator y[i]; \
  break

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
void weft_updates(Steps steps, uint count, global float *a, global float *b, global float *c, global float *d,
                  global float *e, global float *f, global float *g, global float *h) {
  global float *const buffers[] = {a, b, c, d, e, f, g, h, a};
  for (uint index = 0; index < count; index++) {
    const Step step = steps.all[index];
    global float *x = buffers[step.target] + step.targetStart, *y = buffers[step.source] + step.sourceStart;
    switch (step.operation) {
    case 0: UPDATE(+=);
    case 1: UPDATE(-=);
    case 2: UPDATE(*=);
    default: UPDATE(/=);
    }
  }
})";

/// A deferred operand is better fused with its update. The application's memory must be up to date at once.
bool isPlain(const View &view) {
  const Storage &storage = *view.storage;
  return view.dtype == DType::Float32 && storage.block && !storage.expression && !storage.isExternal &&
         !storage.block->host && std::in_range<uint32_t>(view.layout.offset);
}

bool liesAlike(const View &source, const View &target) {
  return &source.storage->device() == &target.storage->device() && source.layout.sizes == target.layout.sizes &&
         source.layout.hasStrides(target.layout.strides) &&
         (source.storage != target.storage || source.layout.offset == target.layout.offset);
}

} // namespace

bool UpdateBatch::add(Arithmetic operation, const View &target, const View *source, float number) {
  DeviceState &device = target.storage->device();
  const int64_t count = countOf(target.layout.sizes);
  if (!device.sharesHostMemory || count == 0 || count > maxUpdatedElements || !target.layout.isDense()) return false;
  EngineLock lock(engineMutex());
  if (currentRecording() || !isPlain(target) || (source && !(isPlain(*source) && liesAlike(*source, target))))
    return false;

  StreamState &stream = *currentStream(device);
  UpdateBatch &batch = stream.updates;
  if (!batch.kernel_)
    batch.kernel_ =
        device.kernel({std::string(updatesKernel), {}, {{"MAX_STEPS", {maxSteps}}, {"MAX_BUFFERS", {maxBuffers}}}});
  const Block &written = *target.forWriting();
  if (batch.count_ == maxSteps || batch.buffers_.size() + 2 > maxBuffers) batch.flush(stream);
  batch.steps_[batch.count_] = {.targetStart = static_cast<uint32_t>(target.layout.offset),
                                .sourceStart = static_cast<uint32_t>(source ? source->layout.offset : 0),
                                .number = number,
                                .count = static_cast<uint16_t>(count),
                                .operation = operation,
                                .target = batch.numberOf(written),
                                .source = source ? batch.numberOf(*source->forReading()) : uint8_t{maxBuffers}};
  ++batch.count_;
  return true;
}

uint8_t UpdateBatch::numberOf(const Block &block) {
  const size_t number = std::ranges::find(buffers_, block.buffer, &Block::buffer) - buffers_.begin();
  if (number == buffers_.size()) buffers_.push_back(std::make_shared<Block>(Block{block.buffer}));
  return number;
}

void UpdateBatch::flush(StreamState &stream) {
  if (count_ == 0) return;
  Launch launch{.kernel = kernel_, .local = {1, 1, 1}};
  launch.addValue(steps_);
  launch.addValue(count_);
  for (const std::shared_ptr<Block> &buffer : buffers_) launch.add(buffer);
  // The other pointers are null.
  launch.arguments.resize(2 + maxBuffers, std::make_shared<Block>());
  stream.enqueue(launch);
  buffers_.clear();
  stream.addBacklog(std::exchange(count_, 0));
}

} // namespace weft::tensor::detail
