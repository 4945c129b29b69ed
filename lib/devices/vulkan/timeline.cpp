#include "devices/vulkan/timeline.h"

#include "support/current_error.h"
#include "support/polling.h"

namespace weft::vulkan {
namespace {

/// Enough to spread the cost of a submission, and few enough that the GPU starts soon.
constexpr uint32_t commandsInBatch = 64;

constexpr size_t keptBatches = 4;

constexpr VkSemaphoreTypeCreateInfo timelineType{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                                 .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};

} // namespace

struct Timeline::Batch {
  explicit Batch(const Gpu &gpu)
      : recording(gpu, VK_COMMAND_BUFFER_LEVEL_PRIMARY),
        timestamps(create("create timestamps", gpu.device.get(), api().vkCreateQueryPool, api().vkDestroyQueryPool,
                          VkQueryPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                                .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                                .queryCount = 2 * commandsInBatch})) {}

  Recording recording;
  const Owned<VkQueryPool> timestamps;
  uint64_t number = 0;
  uint32_t commands = 0;
  std::optional<Error> error; ///< It could not be submitted.
};

class Timeline::Ticket final : public driver::Issued {
public:
  Ticket(Timeline &timeline, std::shared_ptr<const Batch> batch, std::optional<uint32_t> firstQuery)
      : timeline_(timeline), batch_(std::move(batch)), firstQuery_(firstQuery) {}

  std::optional<uint64_t> await() override {
    timeline_.await(*batch_);
    if (!firstQuery_) return std::nullopt;
    const Gpu &gpu = timeline_.gpu_;
    std::array<uint64_t, 2> ticks{};
    check(api().vkGetQueryPoolResults(gpu.device.get(), batch_->timestamps.get(), *firstQuery_, ticks.size(),
                                      sizeof ticks, ticks.data(), sizeof ticks[0],
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read timestamps");
    const uint64_t elapsed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - gpu.adapter.timestampBits);
    return static_cast<double>(elapsed) * gpu.adapter.limits().timestampPeriod;
  }

private:
  Timeline &timeline_;
  const std::shared_ptr<const Batch> batch_;
  const std::optional<uint32_t> firstQuery_;
};

Timeline::Timeline(const Gpu &gpu)
    : gpu_(gpu),
      semaphore_(create("create a semaphore", gpu.device.get(), api().vkCreateSemaphore, api().vkDestroySemaphore,
                        VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timelineType})) {
  api().vkGetDeviceQueue(gpu.device.get(), gpu.adapter.queueFamily, 0, &queue_);
}

std::shared_ptr<Timeline::Batch> Timeline::takeBatch() {
  std::shared_ptr<Batch> batch;
  while (!submitted_.empty() && submitted_.front()->number <= endedNumber_ &&
         (!batch || submitted_.size() > keptBatches)) {
    if (submitted_.front().use_count() == 1) batch = submitted_.front();
    submitted_.pop_front();
  }
  if (!batch) batch = std::make_shared<Batch>(gpu_);
  batch->recording.begin();
  batch->number = ++lastNumber_, batch->commands = 0;
  return batch;
}

std::unique_ptr<driver::Issued> Timeline::issue(const driver::Command &command, bool isTimed, uint64_t printRecords) {
  std::lock_guard lock(mutex_);
  if (!open_) open_ = takeBatch();
  const uint32_t query = 2 * open_->commands++;
  auto ticket = std::make_unique<Ticket>(*this, open_, isTimed ? std::optional(query) : std::nullopt);
  VkCommandBuffer commands = open_->recording.commands();
  VkQueryPool timestamps = open_->timestamps.get();
  if (isTimed) {
    api().vkCmdResetQueryPool(commands, timestamps, query, 2);
    api().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, query);
  }
  try {
    open_->recording.add(command, printRecords);
  } catch (const std::exception &) {
    open_->recording.barrier();
    submit();
    throw;
  }
  if (isTimed) api().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, query + 1);
  if (open_->commands == commandsInBatch) submit();
  return ticket;
}

void Timeline::submit() noexcept {
  const std::shared_ptr<Batch> batch = std::move(open_);
  if (!batch) return;
  try {
    batch->recording.end();
    VkCommandBuffer commands = batch->recording.commands();
    VkSemaphore semaphore = semaphore_.get();
    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &batch->number};
    const VkSubmitInfo description{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .pNext = &values,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &commands,
                                   .signalSemaphoreCount = 1,
                                   .pSignalSemaphores = &semaphore};
    submitted_.push_back(batch);
    check(api().vkQueueSubmit(queue_, 1, &description, nullptr), "submit commands");
  } catch (const std::exception &) {
    batch->error = currentError();
    std::erase(submitted_, batch);
  }
}

void Timeline::flush() noexcept {
  std::lock_guard lock(mutex_);
  submit();
}

void Timeline::await(const Batch &batch) {
  std::unique_lock lock(mutex_);
  if (&batch == open_.get()) submit();
  if (batch.error) throw Error(*batch.error);
  if (batch.number <= endedNumber_) return;
  lock.unlock();
  VkSemaphore semaphore = semaphore_.get();
  const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &batch.number};
  VkResult result = VK_TIMEOUT;
  // A software device needs the processors for itself.
  if (!gpu_.adapter.isSoftware())
    pollUntil(driver::gpuPollingNanoseconds,
              [&] { return (result = api().vkWaitSemaphores(gpu_.device.get(), &wait, 0)) != VK_TIMEOUT; });
  check(result == VK_TIMEOUT ? api().vkWaitSemaphores(gpu_.device.get(), &wait, UINT64_MAX) : result,
        "wait for the GPU");
  lock.lock();
  endedNumber_ = std::max(endedNumber_, batch.number);
}

void Timeline::drain() {
  std::unique_lock lock(mutex_);
  submit();
  if (submitted_.empty()) return;
  const std::shared_ptr<Batch> last = submitted_.back();
  lock.unlock();
  await(*last);
}

} // namespace weft::vulkan
