// Nothing runs until somebody waits, and then only what must, latest first.
#include "level0/stand_in/driver.h"
#include "support/clock.h"

#include <cstring>
#include <ranges>
#include <set>

using namespace stand_in;

namespace {

struct Operation;
using Operations = std::vector<std::shared_ptr<Operation>>;

struct Pool {
  ze_event_pool_desc_t description;
  std::set<uint32_t> taken;
};

struct Event {
  bool isTimed;
  std::shared_ptr<Operation> signaller;
  size_t users = 0; ///< Operations that wait for it or signal it, and have not run.
  uint64_t ticks = 0;
};

struct Operation {
  std::function<void()> work; ///< Null for a barrier.
  Event *signal = nullptr;
  std::vector<Event *> waits;
  Operations earlier;
  bool isDone = false;

  void run() {
    if (isDone) return;
    for (const auto &operation : std::views::reverse(earlier)) operation->run();
    if (work) asDevice(work);
    for (Event *event : waits) --event->users;
    if (signal) {
      --signal->users;
      signal->ticks = weft::hostTime() / nanosecondsPerTick % (uint64_t{1} << timestampBits);
    }
    *this = {.isDone = true};
  }
};

/// An immediate list, or a queue.
class Engine {
public:
  std::shared_ptr<Operation> submit(Operation given) {
    auto operation = std::make_shared<Operation>(std::move(given));
    std::erase_if(pending_, [](const auto &earlier) { return earlier->isDone; });
    if (!operation->work && operation->waits.empty()) operation->earlier = std::exchange(pending_, {});
    if (barrier_) operation->earlier.push_back(barrier_);
    for (Event *event : operation->waits) {
      expect(event->signaller != nullptr, "an event that is waited for will be signalled");
      operation->earlier.push_back(event->signaller);
      ++event->users;
    }
    if (Event *event = operation->signal) {
      expect(!std::exchange(event->signaller, operation), "an event is reset before it is signalled again");
      ++event->users;
    }
    if (!operation->work) barrier_ = operation;
    return pending_.emplace_back(operation);
  }

  bool isIdle() const {
    return std::ranges::all_of(pending_, [](const auto &operation) { return operation->isDone; });
  }

private:
  Operations pending_;
  std::shared_ptr<Operation> barrier_; ///< The latest.
};

struct List {
  ze_device_handle_t device;
  std::optional<Engine> engine; ///< If it is immediate.
  std::vector<Operation> recorded;
  bool isClosed = false;
};

void append(ze_command_list_handle_t handle, std::function<void()> work, void *signal, uint32_t waitCount,
            ze_event_handle_t *waits) {
  auto &list = objectOf<List>(handle);
  expect(!list.isClosed, "nothing is appended to a closed list");
  Operation operation{std::move(work), static_cast<Event *>(signal)};
  for (ze_event_handle_t event : std::span(waits, waitCount)) operation.waits.push_back(&objectOf<Event>(event));
  if (list.engine)
    list.engine->submit(std::move(operation));
  else
    list.recorded.push_back(std::move(operation));
}

std::function<void()> copyRows(ze_command_list_handle_t list, void *target, size_t targetPitch, const void *source,
                               size_t sourcePitch, size_t width, size_t height) {
  return [=, device = objectOf<List>(list).device] {
    expectReachable(device, target, (height - 1) * targetPitch + width);
    expectReachable(device, source, (height - 1) * sourcePitch + width);
    for (size_t row = 0; row < height; ++row)
      std::memcpy(static_cast<char *>(target) + row * targetPitch,
                  static_cast<const char *>(source) + row * sourcePitch, width);
  };
}

void appendRegion(ze_command_list_handle_t list, void *target, const ze_copy_region_t *to, uint32_t targetPitch,
                  uint32_t, const void *source, const ze_copy_region_t *from, uint32_t sourcePitch, uint32_t,
                  auto... events) {
  ze_copy_region_t flat{.width = to->width, .height = to->height};
  expect(!std::memcmp(to, &flat, sizeof flat) && !std::memcmp(from, &flat, sizeof flat),
         "regions are flat, alike and at the origin");
  expect((isOnDevice(target) || targetPitch == flat.width) && (isOnDevice(source) || sourcePitch == flat.width),
         "the host's rows have no gaps, since Intel's driver pins too little of those");
  append(list, copyRows(list, target, targetPitch, source, sourcePitch, flat.width, flat.height), events...);
}

void appendFill(ze_command_list_handle_t list, void *target, const void *pattern, size_t patternSize, size_t size,
                auto... events) {
  expect(std::has_single_bit(patternSize) && patternSize <= 128 && size % patternSize == 0, "a pattern fits");
  auto fill = [=, bytes = std::string(static_cast<const char *>(pattern), patternSize),
               device = objectOf<List>(list).device] {
    expectReachable(device, target, size);
    for (size_t offset = 0; offset < size; offset += patternSize)
      bytes.copy(static_cast<char *>(target) + offset, patternSize);
  };
  append(list, fill, events...);
}

void appendImageCopy(ze_command_list_handle_t list, ze_image_handle_t image, const void *source,
                     const ze_image_region_t *region, auto... events) {
  expect(!region, "a whole image is copied");
  auto copy = [=, texels = objectOf<Image>(image).texels, device = objectOf<List>(list).device] {
    expect(!texels->empty(), "an image outlives its commands");
    expectReachable(device, source, texels->size());
    std::memcpy(texels->data(), source, texels->size());
  };
  append(list, copy, events...);
}

void expectCompute(uint32_t group) { expect(group == 1, "the group of queues that computes is chosen"); }

void createEvent(ze_event_pool_handle_t handle, const ze_event_desc_t *description, ze_event_handle_t *event) {
  auto &pool = objectOf<Pool>(handle);
  expect(description->index < pool.description.count && pool.taken.insert(description->index).second,
         "an event has a place of its own");
  give(new Event{(pool.description.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0}, event);
}

void execute(ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t *lists, ze_fence_handle_t) {
  for (ze_command_list_handle_t list : std::span(lists, count)) {
    expect(objectOf<List>(list).isClosed, "a list is closed before it runs");
    for (const Operation &operation : objectOf<List>(list).recorded) objectOf<Engine>(queue).submit(operation);
  }
}

} // namespace

TABLE(CommandList, ze_command_list_dditable_t) {
  PROVIDE(
      CommandList, Create,
      [](auto, ze_device_handle_t device, const ze_command_list_desc_t *description, ze_command_list_handle_t *list) {
        expectCompute(description->commandQueueGroupOrdinal);
        give(new List{device}, list);
      });
  PROVIDE(
      CommandList, CreateImmediate,
      [](auto, ze_device_handle_t device, const ze_command_queue_desc_t *description, ze_command_list_handle_t *list) {
        expectCompute(description->ordinal);
        give(new List{device, Engine()}, list);
      });
  PROVIDE(CommandList, Close, [](void *list) { objectOf<List>(list).isClosed = true; });
  PROVIDE(CommandList, Destroy, [](void *handle) {
    std::unique_ptr<List> list(&objectOf<List>(handle));
    expect(!list->engine || list->engine->isIdle(), "a list outlives its commands");
  });
  PROVIDE(CommandList, AppendBarrier, [](auto list, auto... events) { append(list, nullptr, events...); });
  PROVIDE(CommandList, AppendMemoryCopy, [](auto list, void *target, const void *source, size_t size, auto... events) {
    append(list, copyRows(list, target, 0, source, 0, size, 1), events...);
  });
  PROVIDE(CommandList, AppendMemoryCopyRegion, [](auto... all) { appendRegion(all...); });
  PROVIDE(CommandList, AppendImageCopyFromMemory, [](auto... all) { appendImageCopy(all...); });
  PROVIDE(CommandList, AppendMemoryFill, [](auto... all) { appendFill(all...); });
  PROVIDE(CommandList, AppendLaunchKernel,
          [](auto list, ze_kernel_handle_t kernel, const ze_group_count_t *counts, auto... events) {
            append(list, captureLaunch(kernel, *counts), events...);
          });
}

TABLE(CommandQueue, ze_command_queue_dditable_t) {
  PROVIDE(CommandQueue, Create,
          [](auto, auto, const ze_command_queue_desc_t *description, ze_command_queue_handle_t *queue) {
            expectCompute(description->ordinal);
            give(new Engine, queue);
          });
  PROVIDE(CommandQueue, ExecuteCommandLists, execute);
  PROVIDE(CommandQueue, Synchronize, [](void *queue, uint64_t) { objectOf<Engine>(queue).submit({})->run(); });
  PROVIDE(CommandQueue, Destroy, [](void *queue) {
    expect(objectOf<Engine>(queue).isIdle(), "a queue outlives its commands");
    delete &objectOf<Engine>(queue);
  });
}

TABLE(EventPool, ze_event_pool_dditable_t) {
  PROVIDE(EventPool, Create,
          [](auto, const ze_event_pool_desc_t *description, auto, auto, ze_event_pool_handle_t *pool) {
            give(new Pool{*description}, pool);
          });
}

TABLE(Event, ze_event_dditable_t) {
  PROVIDE(Event, Create, createEvent);
  PROVIDE(Event, HostSynchronize, [](void *event, uint64_t) {
    expect(objectOf<Event>(event).signaller != nullptr, "an event that is waited for will be signalled");
    objectOf<Event>(event).signaller->run();
  });
  PROVIDE(Event, HostReset, [](void *event) {
    expect(objectOf<Event>(event).users == 0, "an event is not reset while a command names it");
    objectOf<Event>(event).signaller = nullptr;
  });
  PROVIDE(Event, QueryKernelTimestamp, [](void *handle, ze_kernel_timestamp_result_t *times) {
    const auto &event = objectOf<Event>(handle);
    expect(event.isTimed && event.signaller && event.signaller->isDone,
           "only a timed event that is signalled is asked for its time");
    times->global = times->context = {event.ticks, event.ticks};
  });
}
