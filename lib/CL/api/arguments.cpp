#include "CL/api/arguments.h"

#include "CL/api/guard.h"

#include <cstring>

using namespace weft;

namespace {

void checkSize(const ArgumentInfo &argument, size_t size) {
  require(size == argument.size, CL_INVALID_ARG_SIZE, "argument {} ({}) takes {} bytes, not {}", argument.name,
          argument.typeName, argument.size, size);
}

/// No value counts as a null handle.
template <class HandleType> HandleType handleAt(const void *value) {
  HandleType handle = nullptr;
  if (value) std::memcpy(static_cast<void *>(&handle), value, sizeof(HandleType));
  return handle;
}

Ref<MemoryObject> bufferArgument(const Kernel &kernel, cl_uint index, cl_mem handle) {
  if (!handle) return {};
  const ArgumentInfo &argument = argumentAt(kernel, index);
  Ref<MemoryObject> buffer = resolveBuffer(kernel.context(), handle);
  if (kernel.product()) kernel.product()->checkOperand(index, *buffer);
  require(!(buffer->flags() & CL_MEM_IMMUTABLE_EXT) || argument.kind == ArgumentKind::Constant || argument.isConst,
          CL_INVALID_ARG_VALUE, "the buffer is immutable, and argument {} is neither constant nor const",
          argument.name);
  return buffer;
}

/// Zero if a typedef hides it.
cl_mem_object_type declaredImageType(std::string_view name) {
  if (name == "image1d_t") return CL_MEM_OBJECT_IMAGE1D;
  if (name == "image1d_buffer_t") return CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (name == "image1d_array_t") return CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (name == "image2d_t" || name == "image2d_depth_t") return CL_MEM_OBJECT_IMAGE2D;
  if (name == "image2d_array_t" || name == "image2d_array_depth_t") return CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return name == "image3d_t" ? CL_MEM_OBJECT_IMAGE3D : 0;
}

Ref<Image> imageArgument(const Context &context, const ArgumentInfo &argument, cl_mem handle) {
  Ref<Image> image = resolveImage(context, handle);
  cl_mem_object_type declared = declaredImageType(argument.typeName);
  require(!declared || declared == image->type(), CL_INVALID_MEM_OBJECT, "argument {} is an {}, and the image is not",
          argument.name, argument.typeName);
  bool isForbidden = (argument.access == ImageAccess::ReadOnly && image->flags() & CL_MEM_WRITE_ONLY) ||
                     (argument.access == ImageAccess::WriteOnly && image->flags() & readOnlyFlags);
  require(!isForbidden, CL_INVALID_ARG_VALUE, "the image's flags forbid the access that argument {} declares",
          argument.name);
  return image;
}

void requirePointer(const Kernel &kernel, cl_uint index, cl_int code) {
  const ArgumentInfo &argument = argumentAt(kernel, index);
  require(argument.kind == ArgumentKind::Global || argument.kind == ArgumentKind::Constant, code,
          "argument {} is not a global or constant pointer", argument.name);
}

/// To the end of its buffer, on the device where that is furthest. Zero if it is in none.
uint64_t bytesFromDevicePointer(Context &context, uint64_t address) {
  uint64_t most = 0;
  for (size_t index = 0; index < context.devices().size(); ++index)
    if (Ref<MemoryObject> buffer = context.addressedBuffers().find(*context.devices()[index], address))
      most = std::max(most, buffer->addresses()[index] + buffer->size() - address);
  return most;
}

std::vector<uint64_t> pointerList(size_t size, const void *value) {
  require(size % sizeof(uint64_t) == 0, CL_INVALID_VALUE, "{} bytes are not a list of pointers", size);
  std::vector<uint64_t> pointers(size / sizeof(uint64_t));
  std::copy_n(static_cast<const std::byte *>(value), size, reinterpret_cast<std::byte *>(pointers.data()));
  return pointers;
}

} // namespace

const ArgumentInfo &weft::argumentAt(const Kernel &kernel, cl_uint index) {
  const KernelInfo &info = kernel.signature();
  require(index < info.arguments.size(), CL_INVALID_ARG_INDEX, "kernel {} has {} arguments, so none has index {}",
          info.name, info.arguments.size(), index);
  return info.arguments[index];
}

void weft::setArgument(Kernel &kernel, cl_uint index, size_t size, const void *value) {
  const ArgumentInfo &argument = argumentAt(kernel, index);
  switch (argument.kind) {
  case ArgumentKind::Value:
    require(value, CL_INVALID_ARG_VALUE, "the value of argument {} is null", argument.name);
    if (const Product *product = kernel.product()) {
      Product::Factor factor = product->factor(size, value);
      return kernel.setValue(index, &factor);
    }
    checkSize(argument, size);
    return kernel.setValue(index, value);
  case ArgumentKind::Global:
  case ArgumentKind::Constant:
    checkSize(argument, size);
    return kernel.setMemory(index, bufferArgument(kernel, index, handleAt<cl_mem>(value)).get());
  case ArgumentKind::Local:
    require(!value, CL_INVALID_ARG_VALUE, "local argument {} takes a size and no value", argument.name);
    return kernel.setLocalSize(index, size);
  case ArgumentKind::Image:
    checkSize(argument, size);
    return kernel.setMemory(index, imageArgument(kernel.context(), argument, handleAt<cl_mem>(value)).get());
  case ArgumentKind::Pipe:
    checkSize(argument, size);
    return kernel.setMemory(index, &asPipe(*resolveIn(kernel.context(), handleAt<cl_mem>(value))));
  case ArgumentKind::Queue: {
    checkSize(argument, size);
    const uint64_t queue =
        resolveIn(kernel.context(), handleAt<cl_command_queue>(value), CL_INVALID_DEVICE_QUEUE)->argument();
    require(queue != 0, CL_INVALID_DEVICE_QUEUE, "argument {} needs a device queue", argument.name);
    return kernel.setValue(index, &queue);
  }
  case ArgumentKind::Sampler:
    checkSize(argument, size);
    uint64_t bits = resolveIn(kernel.context(), handleAt<cl_sampler>(value))->bits();
    return kernel.setValue(index, &bits);
  }
}

void weft::setSharedPointer(Kernel &kernel, cl_uint index, const void *pointer) {
  requireSharedMemory(kernel.context());
  requirePointer(kernel, index, CL_INVALID_ARG_VALUE);
  // Any other memory of the host has no known size.
  if (size_t room = kernel.product() ? kernel.context().sharedMemory().bytesFrom(pointer) : 0)
    kernel.product()->checkRoom(index, room);
  kernel.setSharedPointer(index, pointer);
}

void weft::setExecutionInfo(Kernel &kernel, cl_uint name, size_t size, const void *value) {
  if (name != CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT) requireSharedMemory(kernel.context());
  require(value || !size, CL_INVALID_VALUE, "the value is null");
  switch (name) {
  case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: return kernel.setIndirectPointers(pointerList(size, value));
  case CL_KERNEL_EXEC_INFO_SVM_PTRS:
  case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL: return kernel.setIndirectSharedPointers(pointerList(size, value));
  // A device that has such memory reaches all of it anyway.
  case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
  case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
  case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
  case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    return require(size == sizeof(cl_bool), CL_INVALID_VALUE, "{} bytes are not a cl_bool", size);
  default: fail(CL_INVALID_VALUE, "{:#x} is not a kind of execution information", name);
  }
}

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  return guard(handle, [&](Kernel &kernel) { setArgument(kernel, index, size, value); });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void *pointer) {
  return guard(handle, [&](Kernel &kernel) { setSharedPointer(kernel, index, pointer); });
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index, const void *pointer) {
  return guard(handle, [&](Kernel &kernel) { setSharedPointer(kernel, index, pointer); });
}

cl_int extension::clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index, cl_ulong address) {
  return guard(handle, [&](Kernel &kernel) {
    requirePointer(kernel, index, CL_INVALID_ARG_INDEX);
    if (uint64_t room = kernel.product() ? bytesFromDevicePointer(kernel.context(), address) : 0)
      kernel.product()->checkRoom(index, room);
    kernel.setDevicePointer(index, address);
  });
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
  return guard(handle, [&](Kernel &kernel) { setExecutionInfo(kernel, name, size, value); });
}
