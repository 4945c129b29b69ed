#include "CL/api/answer.h"
#include "CL/api/arguments.h"
#include "CL/api/guard.h"

#include <numeric>

using namespace weft;

namespace {

const Device &queriedDevice(const Kernel &kernel, cl_device_id handle) {
  const Devices &devices = kernel.program().devices();
  if (handle) return *resolveDevices({&handle, 1}, devices).front();
  require(devices.size() == 1, CL_INVALID_DEVICE, "the kernel has several devices, so one must be named");
  return *devices.front();
}

cl_kernel_arg_address_qualifier addressQualifier(const ArgumentInfo &argument) {
  switch (argument.kind) {
  case ArgumentKind::Global:
  case ArgumentKind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  case ArgumentKind::Constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  case ArgumentKind::Local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
  default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier accessQualifier(const ArgumentInfo &argument) {
  switch (argument.access) {
  case ImageAccess::ReadOnly: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
  case ImageAccess::WriteOnly: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  case ImageAccess::ReadWrite: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
  default: return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

cl_kernel_arg_type_qualifier typeQualifier(const ArgumentInfo &argument) {
  return (argument.isConst ? CL_KERNEL_ARG_TYPE_CONST : 0) | (argument.isRestrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (argument.isVolatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0) |
         (argument.kind == ArgumentKind::Pipe ? CL_KERNEL_ARG_TYPE_PIPE : 0);
}

/// The work-items in a group whose local size is a query's input.
uint64_t itemsInGroup(size_t inputSize, const void *input) {
  Extent local{1, 1, 1};
  require(input && inputSize && inputSize <= sizeof local && inputSize % sizeof(size_t) == 0, CL_INVALID_VALUE,
          "the input is not a local size of 1 to 3 dimensions");
  std::memcpy(local.data(), input, inputSize);
  return volume(local);
}

/// Answers in as many dimensions as there is room for, with zeros if the kernel cannot have a group of `items`.
void setLocalSize(const Answer &answer, uint64_t items, const Kernel &kernel, const Device &device) {
  const auto &required = kernel.infoFor(device).requiredLocalSize;
  Extent local = required[0] ? Extent{required[0], required[1], required[2]} : Extent{items, 1, 1};
  std::span given(local.data(), std::clamp<size_t>(answer.capacity() / sizeof(size_t), 1, local.size()));
  bool isPossible = items && items <= kernel.maxGroupSizeOn(device) && volume(local) == items &&
                    std::accumulate(given.begin(), given.end(), uint64_t{1}, std::multiplies()) == items;
  if (!isPossible) local = {};
  answer.setArray<size_t>(given);
}

} // namespace

cl_kernel clCreateKernel(cl_program handle, const char *name, cl_int *status) {
  return guard(handle, status, [&](Program &program) {
    require(name, CL_INVALID_VALUE, "the kernel's name is null");
    return publish<cl_kernel>(makeRef<Kernel>(program, name));
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel *handles, cl_uint *count) {
  return guard(handle, [&](Program &program) {
    std::vector<Ref<Kernel>> kernels = Kernel::createAll(program);
    require(!handles || kernels.size() <= capacity, CL_INVALID_VALUE, "there are {} kernels, and room for {}",
            kernels.size(), capacity);
    if (handles) std::ranges::transform(kernels, handles, publish<cl_kernel>);
    if (count) *count = kernels.size();
  });
}

cl_kernel clCloneKernel(cl_kernel handle, cl_int *status) {
  return guard(handle, status, [](Kernel &kernel) { return publish<cl_kernel>(makeRef<Kernel>(kernel)); });
}

cl_int clRetainKernel(cl_kernel handle) { return retain(handle); }

cl_int clReleaseKernel(cl_kernel handle) { return release(handle); }

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Kernel &kernel) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return answer.setText(kernel.signature().name);
    case CL_KERNEL_NUM_ARGS: return answer.set<cl_uint>(kernel.signature().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT: return answer.set<cl_uint>(kernel.referenceCount());
    case CL_KERNEL_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&kernel.context()));
    case CL_KERNEL_PROGRAM: return answer.set<cl_program>(handleOf<cl_program>(&kernel.program()));
    case CL_KERNEL_ATTRIBUTES:
      return answer.setText(kernel.program().origin() == Program::Origin::Spirv ? "" : kernel.signature().attributes);
    default: unknownQuery(name);
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id deviceHandle, cl_kernel_work_group_info name,
                                size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Kernel &kernel) {
    const Device &device = queriedDevice(kernel, deviceHandle);
    const KernelInfo &info = kernel.infoFor(device);
    const auto &required = info.requiredLocalSize;
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return answer.set<size_t>(kernel.maxGroupSizeOn(device));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.set<Extent>({required[0], required[1], required[2]});
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return answer.set<size_t>(device.capabilities().preferredGroupMultiple);
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer.set<cl_ulong>(kernel.localBytes(device));
    case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.set<cl_ulong>(info.privateBytes);
    // Zero would promise that nothing spills, which is not known before a launch has chosen the code.
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
      return answer.set<cl_ulong>(std::max<cl_ulong>(info.privateBytes, device.capabilities().vectors.bytes));
    case CL_KERNEL_GLOBAL_WORK_SIZE:
      require(kernel.product(), CL_INVALID_VALUE, "only a built-in kernel has a largest global size");
      return answer.set<Extent>({SIZE_MAX, SIZE_MAX, SIZE_MAX});
    default: unknownQuery(name);
    }
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id deviceHandle, cl_kernel_sub_group_info name,
                               size_t inputSize, const void *input, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Kernel &kernel) {
    const Device &device = queriedDevice(kernel, deviceHandle);
    require(device.capabilities().maxSubGroups != 0, CL_INVALID_OPERATION, "the device does not support sub-groups");
    const KernelInfo &info = kernel.infoFor(device);
    uint64_t width = kernel.shapeOn(device).subGroupSize;
    Answer answer(capacity, value, size);
    auto askVendor = [&](size_t results) {
      const auto *numbers = static_cast<const size_t *>(input);
      const size_t count = name == CL_KERNEL_MAX_NUM_SUB_GROUPS ? 0 : inputSize / sizeof(size_t);
      answer.setArray<size_t>(kernel.askVendor(
          device, {.name = name, .input = {numbers, numbers + count}, .results = static_cast<uint32_t>(results)}));
    };
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: {
      const uint64_t items = itemsInGroup(inputSize, input);
      if (!width) return askVendor(1);
      return answer.set<size_t>(name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE ? divideUp(items, width) : width);
    }
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      require(input && inputSize == sizeof(size_t), CL_INVALID_VALUE, "the input is not a number of sub-groups");
      if (!width) return askVendor(capacity ? std::clamp<size_t>(capacity / sizeof(size_t), 1, 3) : 3);
      return setLocalSize(answer, saturatingMultiply(*static_cast<const size_t *>(input), width), kernel, device);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return width ? answer.set<size_t>(kernel.maxGroupSizeOn(device) / width) : askVendor(1);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return answer.set<size_t>(kernel.requiredSubGroups(device));
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return answer.set<size_t>(info.requiredSubGroupSize);
    default: unknownQuery(name);
    }
  });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity, void *value,
                          size_t *size) {
  return guard(handle, [&](Kernel &kernel) {
    const ArgumentInfo &argument = argumentAt(kernel, index);
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return answer.set<cl_kernel_arg_address_qualifier>(addressQualifier(argument));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer.set<cl_kernel_arg_access_qualifier>(accessQualifier(argument));
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer.set<cl_kernel_arg_type_qualifier>(typeQualifier(argument));
    case CL_KERNEL_ARG_TYPE_NAME: return answer.setText(argument.typeName);
    case CL_KERNEL_ARG_NAME: return answer.setText(argument.name);
    default: unknownQuery(name);
    }
  });
}
