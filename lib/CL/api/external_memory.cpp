#include "CL/api/external_memory.h"

#include "CL/api/guard.h"
#include "CL/api/memory_checks.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace weft;

namespace {

/// The devices work on the mapping itself, so there is nothing to move.
cl_int enqueueHandOver(cl_command_type type, cl_command_queue handle, cl_uint count, const cl_mem *objects,
                       const Ordering &ordering, const char *call = __builtin_FUNCTION()) {
  auto body = [&](Queue &queue) {
    for (cl_mem object : optionalList(count, objects, "memory objects")) {
      const Ref<MemoryObject> memory = resolve(object);
      require(!memory->importers().empty(), CL_INVALID_MEM_OBJECT, "the object was not made from an external handle");
      require(contains(memory->importers(), queue.device()), CL_INVALID_COMMAND_QUEUE,
              "the memory was not imported for the queue's device");
    }
    enqueue(queue, type, {}, ordering);
  };
  return guard(handle, body, call);
}

} // namespace

std::vector<cl_mem_properties>
MemoryImport::readProperties(const cl_mem_properties *list,
                             const std::function<void(cl_mem_properties, cl_mem_properties)> &other) {
  auto accept = [&](cl_mem_properties name, cl_mem_properties value) {
    if (name == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR) {
      descriptor_ = static_cast<int>(value);
    } else if (name == CL_MEM_DEVICE_HANDLE_LIST_KHR) {
      devices_ = resolveDevices(listedValues<cl_device_id>(value), context_.devices());
      require(!devices_.empty(), CL_INVALID_DEVICE, "the list of devices is empty");
    } else {
      other(name, value);
    }
  };
  auto properties = weft::readProperties(list, CL_INVALID_PROPERTY, accept, {CL_MEM_DEVICE_HANDLE_LIST_KHR});
  require(descriptor_ || devices_.empty(), CL_INVALID_PROPERTY, "a list of devices goes with an external handle");
  if (descriptor_ && devices_.empty()) devices_ = context_.devices();
  for (const Device *device : devices_)
    require(device->hasExternalHandles(), CL_INVALID_DEVICE, "{} cannot import memory", device->capabilities().name);
  return properties;
}

Ref<MemoryObject> MemoryImport::map(cl_mem_flags flags, const void *hostPointer, size_t size) const {
  require(!(flags & hostPointerFlags), CL_INVALID_VALUE, "imported memory takes no flag about a host pointer");
  checkHostPointer(flags, hostPointer);
  const int number = descriptor_.value_or(-1);
  struct stat file{};
  require(fstat(number, &file) == 0 && S_ISREG(file.st_mode), CL_INVALID_PROPERTY,
          "descriptor {} is not that of a file or of shared memory", number);
  require(std::cmp_greater_equal(file.st_size, size), CL_INVALID_PROPERTY,
          "the file of descriptor {} has {} bytes, and the object needs {}", number, file.st_size, size);
  void *start = mmap(nullptr, size, PROT_READ | (flags & CL_MEM_IMMUTABLE_EXT ? 0 : PROT_WRITE), MAP_SHARED, number, 0);
  require(start != MAP_FAILED, errno == ENOMEM ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_INVALID_PROPERTY,
          "descriptor {} cannot be mapped: {}", number, std::generic_category().message(errno));
  const std::shared_ptr<std::byte> pages(static_cast<std::byte *>(start), Unmap{size});
  auto whole = makeRef<MemoryObject>(context_, CL_MEM_USE_HOST_PTR, size, givenBytes(start, size),
                                     std::vector<cl_mem_properties>());
  whole->destructorCallbacks().add([pages] {});
  return whole;
}

void MemoryImport::finish(MemoryObject &memory) noexcept {
  if (!descriptor_) return;
  memory.setImporters(std::move(devices_));
  close(*descriptor_);
}

cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                             cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return enqueueHandOver(CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, queue, count, objects, {waitCount, waits, event});
}

cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                             cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return enqueueHandOver(CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, queue, count, objects, {waitCount, waits, event});
}
