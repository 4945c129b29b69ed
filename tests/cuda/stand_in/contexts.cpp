// Devices and contexts.
#include "cuda/stand_in/driver.h"

#include <cstring>

namespace stand_in {
namespace {

std::vector<CUctx_st> &contexts() {
  static auto &all = *new std::vector<CUctx_st>;
  return all;
}

/// Plain data, since a thread may still call while it is ending.
thread_local struct {
  std::array<CUctx_st *, 16> entries;
  size_t depth;
} stack;

CUctx_st &contextOf(int device) {
  rule(device >= 0 && device < std::ssize(contexts()), "cuInit has been called, and the device exists");
  return contexts()[device];
}

} // namespace

Memory &memory() {
  static Memory &all = *new Memory;
  return all;
}

CUctx_st &currentContext() {
  rule(stack.depth != 0, "the calling thread has a current context");
  CUctx_st &context = *stack.entries[stack.depth - 1];
  if (context.fault != Result::Success) fail(context.fault, "the context has had a fault");
  return context;
}

void init(unsigned flags) {
  rule(flags == 0, "cuInit takes no flags");
  int count = setting("STAND_IN_GPUS", 2);
  if (count == 0) fail(Result::NoDevice, "there is no GPU");
  unsigned capability = setting("STAND_IN_CAPABILITY", 75);
  while (std::ssize(contexts()) < count) contexts().push_back({static_cast<int>(contexts().size()), capability});
}

void driverGetVersion(int *version) { *version = setting("STAND_IN_DRIVER_VERSION", 13000); }

void getErrorName(Result result, const char **name) {
  switch (result) {
  case Result::OutOfMemory: *name = "CUDA_ERROR_OUT_OF_MEMORY"; return;
  case Result::NoDevice: *name = "CUDA_ERROR_NO_DEVICE"; return;
  case Result::InvalidPtx: *name = "CUDA_ERROR_INVALID_PTX"; return;
  case Result::IllegalAddress: *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; return;
  case Result::MisalignedAddress: *name = "CUDA_ERROR_MISALIGNED_ADDRESS"; return;
  case Result::LaunchFailed: *name = "CUDA_ERROR_LAUNCH_FAILED"; return;
  default: *name = nullptr; fail(Result::InvalidValue, "the code has no name here");
  }
}

void deviceGetCount(int *count) { *count = static_cast<int>(contexts().size()); }
void deviceGet(int *device, int ordinal) { *device = contextOf(ordinal).gpu; }
void deviceGetName(char *name, int size, int device) {
  std::snprintf(name, size, "Stand-in GPU %d", contextOf(device).gpu);
}
void deviceGetUuid(Uuid *uuid, int device) { uuid->fill(1 + contextOf(device).gpu); }
void deviceTotalMem(size_t *bytes, int) { *bytes = Memory::bytesPerGpu; }

void deviceGetAttribute(int *value, DeviceAttribute attribute, int device) {
  using enum DeviceAttribute;
  unsigned capability = contextOf(device).capability;
  const std::map<DeviceAttribute, unsigned> values{{WarpSize, 32},
                                                   {MaxPitch, maxPitch},
                                                   {RegistersInBlock, 65536},
                                                   {TextureAlignment, textureAlignment},
                                                   {TexturePitchAlignment, texturePitchAlignment},
                                                   {MaxTextureWidth, maxTextureSide},
                                                   {MaxTextureHeight, maxTextureSide},
                                                   {MaxVolumeWidth, maxVolumeSide},
                                                   {MaxVolumeHeight, maxVolumeSide},
                                                   {MaxVolumeDepth, maxVolumeSide},
                                                   {MaxTexturePitch, maxPitch},
                                                   {OverlapsCopies, 1},
                                                   {CopyEngines, 2},
                                                   {HasWatchdog, 0},
                                                   {IsIntegrated, 0},
                                                   {PciDomain, 0},
                                                   {PciBus, 1 + device},
                                                   {PciDevice, 0},
                                                   {HasMemoryPools, setting("STAND_IN_POOLS", 1)},
                                                   {KiloHertz, 1'000'000},
                                                   {Multiprocessors, 4},
                                                   {CacheBytes, 1 << 20},
                                                   {UnifiedAddressing, 1},
                                                   {CapabilityMajor, capability / 10},
                                                   {CapabilityMinor, capability % 10},
                                                   {ConcurrentManagedAccess, 1},
                                                   {MaxOptInSharedBytes, maxSharedBytes(capability)}};
  *value = static_cast<int>(values.at(attribute));
}

void deviceCanAccessPeer(int *can, int device, int peer) {
  *can = &contextOf(device) != &contextOf(peer) && setting("STAND_IN_PEERS", 1);
}

void devicePrimaryCtxRetain(ContextHandle *context, int device) {
  *context = &contextOf(device);
  (*context)->isRetained = true;
}

void ctxPushCurrent(ContextHandle context) {
  rule(context && context->isRetained, "a context is retained before it is used");
  stack.entries.at(stack.depth++) = context;
}

void ctxPopCurrent(ContextHandle *context) {
  if (stack.depth == 0) fail(Result::InvalidContext, "there is no current context");
  *context = stack.entries[--stack.depth];
}

} // namespace stand_in
