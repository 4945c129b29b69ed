#include "devices/level0/memory.h"

namespace weft::level0 {

Memory::Memory(const Gpu &gpu, Place place, size_t size) : context_(gpu.context) {
  ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  if (place == Place::Device)
    check(api().zeMemAllocDevice(context_, &onDevice, size, abi::alignment, gpu.device, &pointer_),
          "allocate memory on the GPU");
  else if (gpu.sharesAllocations())
    check(api().zeMemAllocShared(context_, &onDevice, &onHost, size, abi::alignment, nullptr, &pointer_),
          "allocate shared memory");
  else
    check(api().zeMemAllocHost(context_, &onHost, size, abi::alignment, &pointer_), "allocate host memory for the GPU");
}

} // namespace weft::level0
