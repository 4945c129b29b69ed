// cl_khr_command_buffer and cl_khr_command_buffer_multi_device. A sync point is a command's position plus one.
#include "CL/api/answer.h"
#include "CL/api/recording.h"

#include <numeric>

using namespace weft;

namespace {

Queues resolveQueues(std::span<const cl_command_queue> handles, const Context &context) {
  Queues queues;
  for (cl_command_queue handle : handles) queues.emplace_back(resolveIn(context, handle))->requireOnHost();
  return queues;
}

CommandBuffer::Options checkedOptions(const cl_properties *list) {
  constexpr cl_bitfield knownFlags =
      CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
  CommandBuffer::Options options;
  options.properties = readProperties(list, CL_INVALID_VALUE, [&](cl_properties name, cl_properties value) {
    switch (name) {
    case CL_COMMAND_BUFFER_FLAGS_KHR: options.flags = value; break;
    case CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: options.assertions = checkedAssertions(value); break;
    default: fail(CL_INVALID_VALUE, "{:#x} is not a property of command buffers", name);
    }
  });
  require(!(options.flags & ~knownFlags), CL_INVALID_VALUE, "{:#x} has unknown flags of a command buffer",
          options.flags);
  return options;
}

Ref<CommandBuffer> createCommandBuffer(Queues queues, CommandBuffer::Options options) {
  for (const Ref<Queue> &queue : queues)
    require(!(options.flags & CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR) ||
                &queue->device().root() == &queues[0]->device().root(),
            CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, "different devices wait for each other only through the host");
  auto buffer = makeRef<CommandBuffer>(std::move(queues), std::move(options));
  handleOf<cl_command_buffer_khr>(buffer.get());
  return buffer;
}

/// The same copy or fill on another device. Its uses are its end points in order, unless those are shared memory.
Work relocated(const Work &work, Device &device) {
  Work moved{.command = work.command, .uses = work.uses};
  if (std::holds_alternative<driver::Marker>(work.command)) return moved;
  require(!work.uses.empty() || device.capabilities().sharedVirtualMemory, CL_INVALID_OPERATION,
          "the device does not support shared virtual memory");
  auto *copy = std::get_if<driver::Copy>(&moved.command);
  for (size_t index = 0; const Use &use : work.uses) {
    if (!use.memory->isBuffer()) asImage(*use.memory).formatOn(device); // Throws if the device cannot have the image.
    driver::Endpoint &endpoint = !copy     ? std::get<driver::Fill>(moved.command).target
                                 : index++ ? copy->target
                                           : copy->source;
    endpoint.region.start = use.bytes.begin;
    endpoint = use.memory->locate(device, endpoint.region);
  }
  return moved;
}

/// The commands of a queue stay together. They stay on their device if they can, where their data and their code are,
/// and otherwise go to the queue that has taken the fewest.
std::vector<size_t> choosePlaces(const Queues &originals, const Queues &offered) {
  std::vector<size_t> places, taken(offered.size()), indices(offered.size());
  std::iota(indices.begin(), indices.end(), 0);
  for (const Ref<Queue> &original : originals) {
    places.push_back(std::ranges::min(indices, {}, [&](size_t index) {
      return std::pair(&offered[index]->device() != &original->device(), taken[index]);
    }));
    ++taken[places.back()];
  }
  return places;
}

cl_uint numberOf(CommandBuffer::State state) {
  switch (state) {
  case CommandBuffer::State::Recording: return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  case CommandBuffer::State::LacksArguments: return CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
  default: return CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
  }
}

} // namespace

CommandBuffer::Entry Recording::begin(const CommandBuffer &buffer, cl_command_type type) const {
  const Queues &queues = buffer.queues();
  require(queue || queues.size() == 1, CL_INVALID_COMMAND_QUEUE,
          "the command buffer has several queues, so one must be named");
  auto found =
      queue ? std::ranges::find(queues, resolveIn(buffer.context(), queue).get(), &Ref<Queue>::get) : queues.begin();
  require(found != queues.end(), CL_INVALID_COMMAND_QUEUE, "the queue is not one of the command buffer's");
  require(buffer.state() == CommandBuffer::State::Recording, CL_INVALID_OPERATION,
          "the command buffer has been finalized");
  CommandBuffer::Entry entry{{.type = type, .queue = static_cast<size_t>(found - queues.begin())}};
  for (cl_sync_point_khr earlier : optionalList(waitCount, waits, "sync points", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))
    entry.waits.push_back(earlier - 1);
  return entry;
}

void Recording::end(CommandBuffer &buffer, CommandBuffer::Entry entry) const {
  uint32_t position = buffer.record(std::move(entry));
  if (point) *point = position + 1;
  if (command) *command = handleOf<cl_mutable_command_khr>(buffer.at(position).handle.get());
}

cl_command_buffer_khr extension::clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                                          const cl_properties *properties, cl_int *status) {
  if (!count || !queues)
    return guard(AnyPlatform{}, status, [](Platform &) -> cl_command_buffer_khr {
      fail(CL_INVALID_VALUE, "the list of queues is null or empty");
    });
  return guard(*queues, status, [&](Queue &first) {
    return publish<cl_command_buffer_khr>(
        createCommandBuffer(resolveQueues({queues, count}, first.context()), checkedOptions(properties)));
  });
}

cl_int extension::clRetainCommandBufferKHR(cl_command_buffer_khr handle) { return retain(handle); }

cl_int extension::clReleaseCommandBufferKHR(cl_command_buffer_khr handle) { return release(handle); }

cl_int extension::clCommandBarrierWithWaitListKHR(CL_WEFT_RECORD_TO, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_BARRIER, [](const Queue &) { return Work{}; });
}

cl_int extension::clFinalizeCommandBufferKHR(cl_command_buffer_khr handle) {
  return guard(handle, [](CommandBuffer &buffer) { buffer.finalize(); });
}

cl_int extension::clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *handles, cl_command_buffer_khr handle,
                                            cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](CommandBuffer &buffer) {
    const Queues &own = buffer.queues();
    require(!count || count == own.size(), CL_INVALID_VALUE, "the command buffer has {} queues, not {}", own.size(),
            count);
    Queues given = resolveQueues(optionalList(count, handles, "queues"), buffer.context());
    for (size_t index = 0; index < count; ++index)
      require(&given[index]->device() == &own[index]->device(), CL_INVALID_DEVICE,
              "queue {} is on another device than the one that it stands in for", index);
    Ref<Event> replay = buffer.enqueue(count ? given : own, Ordering{waitCount, waits}.waitList(*own.front()));
    if (event) *event = publish<cl_event>(replay);
  });
}

cl_command_buffer_khr extension::clRemapCommandBufferKHR(cl_command_buffer_khr handle, cl_bool automatic,
                                                         cl_uint queueCount, const cl_command_queue *queues,
                                                         cl_uint commandCount, const cl_mutable_command_khr *originals,
                                                         cl_mutable_command_khr *copies, cl_int *status) {
  return guard(handle, status, [&](CommandBuffer &buffer) {
    std::span<const cl_command_queue> given = requiredList(queueCount, queues, "queues");
    require(automatic || queueCount == buffer.queues().size(), CL_INVALID_VALUE,
            "the command buffer has {} queues, not {}", buffer.queues().size(), queueCount);
    optionalList(commandCount, copies, "results");
    std::vector<uint32_t> positions;
    for (cl_mutable_command_khr original : optionalList(commandCount, originals, "commands"))
      positions.push_back(positionIn(buffer, original, CL_INVALID_VALUE));

    Ref<CommandBuffer> copy = createCommandBuffer(resolveQueues(given, buffer.context()), buffer.options());
    std::vector<size_t> places(queueCount);
    std::iota(places.begin(), places.end(), 0);
    if (automatic) places = choosePlaces(buffer.queues(), copy->queues());
    buffer.copyTo(*copy, places, [&](CommandBuffer::Entry &entry) {
      const Queue &queue = *copy->queues()[entry.queue];
      if (entry.dispatch)
        settleDispatch(entry, queue);
      else
        entry.work = std::make_shared<Work>(relocated(*entry.work, queue.device()));
    });
    for (uint32_t position : positions) *copies++ = handleOf<cl_mutable_command_khr>(copy->at(position).handle.get());
    return publish<cl_command_buffer_khr>(copy);
  });
}

cl_int extension::clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_uint name, size_t capacity, void *value,
                                            size_t *size) {
  return guard(handle, [&](CommandBuffer &buffer) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return answer.set<cl_uint>(buffer.queues().size());
    case CL_COMMAND_BUFFER_QUEUES_KHR: {
      std::vector<cl_command_queue> queues;
      for (const Ref<Queue> &queue : buffer.queues()) queues.push_back(handleOf<cl_command_queue>(queue.get()));
      return answer.setArray<cl_command_queue>(queues);
    }
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return answer.set<cl_uint>(buffer.referenceCount());
    case CL_COMMAND_BUFFER_STATE_KHR: return answer.set<cl_uint>(numberOf(buffer.state()));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return answer.setArray<cl_properties>(buffer.options().properties);
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return answer.set<cl_context>(handleOf<cl_context>(&buffer.context()));
    default: unknownQuery(name);
    }
  });
}
