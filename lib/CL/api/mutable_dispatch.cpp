// Launches in command buffers, and cl_khr_command_buffer_mutable_dispatch.
#include "CL/api/answer.h"
#include "CL/api/arguments.h"
#include "CL/api/range.h"
#include "CL/api/recording.h"

using namespace weft;

namespace {

using Change = cl_mutable_dispatch_config_weft;

bool isMutable(const CommandBuffer &buffer) { return buffer.options().flags & CL_COMMAND_BUFFER_MUTABLE_KHR; }

GivenRange asGiven(const driver::Range &range) {
  return {range.dimensions, range.offset.data(), range.global.data(), range.local[0] ? range.local.data() : nullptr};
}

driver::Range rangeOn(const Queue &queue, const Dispatch &dispatch, const GivenRange &given) {
  return checkedRange(given, dispatch.arguments->infoFor(queue.device()), queue.device().capabilities());
}

void checkAllowed(const Change &change, const Dispatch &dispatch) {
  require(!change.work_dim || change.work_dim == dispatch.range.dimensions, CL_INVALID_OPERATION,
          "the number of dimensions cannot change");
  cl_bitfield fields = (change.global_work_offset ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
                       (change.global_work_size ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
                       (change.local_work_size ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
                       (change.num_args || change.num_svm_args ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
                       (change.num_exec_infos ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
  require(!(fields & ~dispatch.updatableFields), CL_INVALID_OPERATION,
          "the fields {:#x} were not recorded as updatable", fields & ~dispatch.updatableFields);
}

void apply(const Change &change, Dispatch &dispatch, const Queue &queue) {
  checkAllowed(change, dispatch);
  dispatch.arguments = makeRef<Kernel>(*dispatch.arguments);
  Kernel &kernel = *dispatch.arguments;
  for (auto [index, size, value] : optionalList(change.num_args, change.arg_list, "arguments"))
    setArgument(kernel, index, size, value);
  for (auto [index, size, value] : optionalList(change.num_svm_args, change.arg_svm_list, "pointers"))
    setSharedPointer(kernel, index, value);
  for (auto [name, size, value] : optionalList(change.num_exec_infos, change.exec_info_list, "information"))
    setExecutionInfo(kernel, name, size, value);

  GivenRange given = asGiven(dispatch.range);
  if (change.global_work_offset) given.offset = change.global_work_offset;
  if (change.global_work_size) given.global = change.global_work_size;
  if (change.local_work_size) given.local = change.local_work_size;
  driver::Range range = rangeOn(queue, dispatch, given);
  require(range.hasUniformGroups() == dispatch.range.hasUniformGroups(), CL_INVALID_OPERATION,
          "an update cannot change whether all groups have one size");
  dispatch.range = range;
}

} // namespace

cl_bitfield weft::checkedAssertions(cl_bitfield assertions) {
  require(!(assertions & ~CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR), CL_INVALID_VALUE,
          "{:#x} has unknown assertions", assertions);
  return assertions;
}

uint32_t weft::positionIn(const CommandBuffer &buffer, cl_mutable_command_khr handle, cl_int code) {
  Ref<MutableCommand> command = resolve(handle, code);
  require(command->buffer.lock<CommandBuffer>().get() == &buffer, code, "the command is in another command buffer");
  return command->position;
}

void weft::settleDispatch(CommandBuffer::Entry &entry, const Queue &queue) {
  const Dispatch &dispatch = *entry.dispatch;
  driver::Range range = rangeOn(queue, dispatch, asGiven(dispatch.range));
  bool canWait = dispatch.updatableFields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR && !dispatch.arguments->hasAllArguments();
  entry.work = canWait ? nullptr : std::make_shared<Work>(dispatch.arguments->launch(queue.device(), range));
}

cl_int extension::clCommandNDRangeKernelKHR(CL_WEFT_RECORD_TO, cl_kernel kernel, cl_uint dimensions,
                                            const size_t *offset, const size_t *global, const size_t *local,
                                            CL_WEFT_RECORD_AFTER) {
  return guard(commands, [&](CommandBuffer &buffer) {
    CommandBuffer::Entry entry = WEFT_RECORDING.begin(buffer, CL_COMMAND_NDRANGE_KERNEL);
    Dispatch &dispatch = entry.dispatch.emplace();
    cl_bitfield fields = allDispatchFields, assertions = buffer.options().assertions;
    dispatch.properties = readProperties(properties, CL_INVALID_VALUE, [&](cl_properties name, cl_properties value) {
      switch (name) {
      case CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR: fields = value; break;
      case CL_MUTABLE_DISPATCH_ASSERTS_KHR: assertions |= checkedAssertions(value); break;
      default: fail(CL_INVALID_VALUE, "{:#x} is not a property of launches", name);
      }
    });
    require(!(fields & ~allDispatchFields), CL_INVALID_VALUE, "{:#x} has unknown fields of a launch", fields);
    require(!assertions || local, CL_INVALID_VALUE, "an assertion about the number of groups needs a local size");
    dispatch.updatableFields = isMutable(buffer) ? fields : 0;
    dispatch.kernel = resolveIn(buffer.context(), kernel);
    dispatch.arguments = makeRef<Kernel>(*dispatch.kernel);
    const Queue &recorded = *buffer.queues()[entry.queue];
    dispatch.range = rangeOn(recorded, dispatch, {dimensions, offset, global, local});
    settleDispatch(entry, recorded);
    WEFT_RECORDING.end(buffer, std::move(entry));
  });
}

cl_int extension::clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count, const cl_uint *types,
                                             const void **list) {
  return guard(handle, [&](CommandBuffer &buffer) {
    require(buffer.state() != CommandBuffer::State::Recording, CL_INVALID_OPERATION,
            "the command buffer has not been finalized");
    require(isMutable(buffer), CL_INVALID_OPERATION, "the command buffer is not mutable");
    for (cl_uint type : optionalList(count, types, "types"))
      require(type == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, CL_INVALID_VALUE, "{} is not a type of update",
              type);
    CommandBuffer::Changes changes;
    for (const void *item : optionalList(count, list, "updates")) {
      require(item, CL_INVALID_VALUE, "an update is null");
      const auto &change = *static_cast<const Change *>(item);
      uint32_t position = positionIn(buffer, change.command);
      CommandBuffer::Entry &entry = changes.try_emplace(position, buffer.at(position)).first->second;
      apply(change, *entry.dispatch, *buffer.queues()[entry.queue]);
    }
    for (auto &[position, entry] : changes) settleDispatch(entry, *buffer.queues()[entry.queue]);
    buffer.update(std::move(changes));
  });
}

cl_int extension::clGetMutableCommandInfoKHR(cl_mutable_command_khr handle, cl_uint name, size_t capacity, void *value,
                                             size_t *size) {
  return guard(handle, [&](MutableCommand &command) {
    auto buffer = command.buffer.lock<CommandBuffer>();
    require(bool(buffer), CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    const CommandBuffer::Entry entry = buffer->at(command.position);
    const driver::Range &range = entry.dispatch->range;
    Answer answer(capacity, value, size);
    auto setSizes = [&](const Extent &sizes) { answer.setArray<size_t>({sizes.data(), range.dimensions}); };
    switch (name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return answer.set<cl_command_queue>(handleOf<cl_command_queue>(buffer->queues()[entry.queue].get()));
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return answer.set<cl_command_buffer_khr>(handleOf<cl_command_buffer_khr>(buffer.get()));
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR: return answer.set<cl_command_type>(entry.type);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: return answer.setArray<cl_properties>(entry.dispatch->properties);
    case CL_MUTABLE_DISPATCH_KERNEL_KHR:
      return answer.set<cl_kernel>(handleOf<cl_kernel>(entry.dispatch->kernel.get()));
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return answer.set<cl_uint>(range.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return setSizes(range.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return setSizes(range.global);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: return setSizes(range.local);
    default: unknownQuery(name);
    }
  });
}
