// The part of the CUDA driver API that Weft uses, declared here so that it builds without the toolkit.
// tests/cuda/declarations_test.cpp checks each line against cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;
struct CUarray_st;
struct CUDA_RESOURCE_VIEW_DESC_st;
// NOLINTEND(readability-identifier-naming)

namespace weft::cuda {

using Address = unsigned long long;
using ArrayHandle = CUarray_st *;
using ContextHandle = CUctx_st *;
using EventHandle = CUevent_st *;
using FunctionHandle = CUfunc_st *;
using GraphHandle = CUgraph_st *;
using GraphInstanceHandle = CUgraphExec_st *;
using ModuleHandle = CUmod_st *;
using PoolHandle = CUmemPoolHandle_st *;
using StreamHandle = CUstream_st *;
using SurfaceHandle = unsigned long long;
using TextureHandle = unsigned long long;

enum class Result : unsigned {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidContext = 201,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  GraphUpdateFailed = 910,
};

enum class DeviceAttribute : unsigned {
  WarpSize = 10,
  MaxPitch = 11,
  RegistersInBlock = 12,
  KiloHertz = 13,
  TextureAlignment = 14,
  OverlapsCopies = 15,
  Multiprocessors = 16,
  HasWatchdog = 17,
  IsIntegrated = 18,
  MaxVolumeWidth = 24,
  MaxVolumeHeight = 25,
  MaxVolumeDepth = 26,
  PciBus = 33,
  PciDevice = 34,
  CacheBytes = 38,
  CopyEngines = 40,
  UnifiedAddressing = 41,
  PciDomain = 50,
  TexturePitchAlignment = 51,
  MaxTextureWidth = 70,
  MaxTextureHeight = 71,
  MaxTexturePitch = 72,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  ConcurrentManagedAccess = 89,
  MaxOptInSharedBytes = 97,
  HasMemoryPools = 115,
};

enum class FunctionAttribute : unsigned { MaxThreads = 0, MaxDynamicSharedBytes = 8 };
enum class JitOption : unsigned {
  MaxRegisters = 0,
  InfoLog = 3,
  InfoLogBytes = 4,
  ErrorLog = 5,
  ErrorLogBytes = 6,
  OptimizationLevel = 7,
  Verbose = 12,
};
enum class CaptureMode : unsigned { Relaxed = 2 };
enum class MemoryType : unsigned { Array = 3, Unified = 4 };
enum class ResourceType : unsigned { Array = 0, Rows = 3 };
enum class PoolAttribute : unsigned { ReleaseThreshold = 4 };
enum class ChannelFormat : unsigned { UInt8 = 1, UInt16 = 2, Int8 = 8, Int16 = 9, Half = 0x10, Float = 0x20 };
enum class Addressing : unsigned { Wrap = 0, Clamp = 1, Mirror = 2, Border = 3 };

inline constexpr unsigned streamNonBlocking = 1, eventDisableTiming = 2, attachGlobal = 1;
inline constexpr unsigned pinnedForAllContexts = 1, normalizedCoordinates = 2, allowsSurfaces = 2;
inline constexpr int hostDevice = -1;

/// The defaults are for memory of one GPU that no other process gets.
struct PoolProperties {
  unsigned allocationType = 1, handleTypes = 0, locationType = 1;
  int device = 0;
  uint64_t reserved[9]{};
};

/// The defaults let a GPU read and write.
struct PoolAccess {
  unsigned locationType = 1;
  int device = 0;
  unsigned flags = 3;
};

struct ArrayShape {
  size_t width = 0, height = 0, depth = 0;
  ChannelFormat format = ChannelFormat::Float;
  unsigned channels = 0, flags = allowsSurfaces;
};

/// A `CUDA_RESOURCE_DESC` for rows of texels in linear memory, or for an array.
struct TextureRows {
  static TextureRows of(ArrayHandle array) { return {ResourceType::Array, reinterpret_cast<Address>(array)}; }

  ResourceType resourceType = ResourceType::Rows;
  Address address = 0;
  ChannelFormat format = ChannelFormat::Float;
  unsigned channels = 0;
  size_t width = 0, height = 0, pitch = 0;
  uint64_t reserved[12]{};
};

struct TextureSampling {
  Addressing addressing[3]{};
  unsigned isLinear = 0, flags = 0;
  unsigned reserved[21]{}; ///< With the mipmaps, and a border of zeros.
};

struct Copy3D {
  struct Side {
    size_t x = 0, y = 0, z = 0, level = 0;
    MemoryType type = MemoryType::Unified;
    const void *host = nullptr;
    Address address = 0;
    ArrayHandle array = nullptr;
    void *reserved = nullptr;
    size_t pitch = 0, height = 0;
  };
  Side source, target;
  size_t rowBytes = 0, rows = 0, slices = 0;
};

using Uuid = std::array<uint8_t, 16>;

struct GraphUpdateOutcome {
  unsigned reason = 0;
  CUgraphNode_st *node = nullptr, *from = nullptr;
};

/// X(member, symbol, parameters). All return a `Result`.
#define WEFT_CUDA_FUNCTIONS(X)                                                                                         \
  X(init, cuInit, (unsigned))                                                                                          \
  X(driverGetVersion, cuDriverGetVersion, (int *))                                                                     \
  X(getErrorName, cuGetErrorName, (Result, const char **))                                                             \
  X(deviceGetCount, cuDeviceGetCount, (int *))                                                                         \
  X(deviceGet, cuDeviceGet, (int *, int))                                                                              \
  X(deviceGetName, cuDeviceGetName, (char *, int, int))                                                                \
  X(deviceGetUuid, cuDeviceGetUuid_v2, (Uuid *, int))                                                                  \
  X(deviceGetAttribute, cuDeviceGetAttribute, (int *, DeviceAttribute, int))                                           \
  X(deviceTotalMem, cuDeviceTotalMem_v2, (size_t *, int))                                                              \
  X(deviceCanAccessPeer, cuDeviceCanAccessPeer, (int *, int, int))                                                     \
  X(devicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (ContextHandle *, int))                                          \
  X(ctxPushCurrent, cuCtxPushCurrent_v2, (ContextHandle))                                                              \
  X(ctxPopCurrent, cuCtxPopCurrent_v2, (ContextHandle *))                                                              \
  X(memAlloc, cuMemAlloc_v2, (Address *, size_t))                                                                      \
  X(memAllocManaged, cuMemAllocManaged, (Address *, size_t, unsigned))                                                 \
  X(memFree, cuMemFree_v2, (Address))                                                                                  \
  X(memPoolCreate, cuMemPoolCreate, (PoolHandle *, const PoolProperties *))                                            \
  X(memPoolSetAttribute, cuMemPoolSetAttribute, (PoolHandle, PoolAttribute, void *))                                   \
  X(memPoolSetAccess, cuMemPoolSetAccess, (PoolHandle, const PoolAccess *, size_t))                                    \
  X(memAllocFromPoolAsync, cuMemAllocFromPoolAsync, (Address *, size_t, PoolHandle, StreamHandle))                     \
  X(memFreeAsync, cuMemFreeAsync, (Address, StreamHandle))                                                             \
  X(memPrefetchAsync, cuMemPrefetchAsync, (Address, size_t, int, StreamHandle))                                        \
  X(memHostAlloc, cuMemHostAlloc, (void **, size_t, unsigned))                                                         \
  X(memFreeHost, cuMemFreeHost, (void *))                                                                              \
  X(memcpyAsync, cuMemcpyAsync, (Address, Address, size_t, StreamHandle))                                              \
  X(memcpy3DAsync, cuMemcpy3DAsync_v2, (const Copy3D *, StreamHandle))                                                 \
  X(memsetD8Async, cuMemsetD8Async, (Address, unsigned char, size_t, StreamHandle))                                    \
  X(memsetD16Async, cuMemsetD16Async, (Address, unsigned short, size_t, StreamHandle))                                 \
  X(memsetD32Async, cuMemsetD32Async, (Address, unsigned, size_t, StreamHandle))                                       \
  X(texObjectCreate, cuTexObjectCreate,                                                                                \
    (TextureHandle *, const TextureRows *, const TextureSampling *, const CUDA_RESOURCE_VIEW_DESC_st *))               \
  X(texObjectDestroy, cuTexObjectDestroy, (TextureHandle))                                                             \
  X(array3DCreate, cuArray3DCreate_v2, (ArrayHandle *, const ArrayShape *))                                            \
  X(arrayDestroy, cuArrayDestroy, (ArrayHandle))                                                                       \
  X(surfObjectCreate, cuSurfObjectCreate, (SurfaceHandle *, const TextureRows *))                                      \
  X(surfObjectDestroy, cuSurfObjectDestroy, (SurfaceHandle))                                                           \
  X(streamCreate, cuStreamCreate, (StreamHandle *, unsigned))                                                          \
  X(streamDestroy, cuStreamDestroy_v2, (StreamHandle))                                                                 \
  X(streamSynchronize, cuStreamSynchronize, (StreamHandle))                                                            \
  X(streamWaitEvent, cuStreamWaitEvent, (StreamHandle, EventHandle, unsigned))                                         \
  X(streamBeginCapture, cuStreamBeginCapture_v2, (StreamHandle, CaptureMode))                                          \
  X(streamEndCapture, cuStreamEndCapture, (StreamHandle, GraphHandle *))                                               \
  X(graphDestroy, cuGraphDestroy, (GraphHandle))                                                                       \
  X(graphInstantiate, cuGraphInstantiateWithFlags, (GraphInstanceHandle *, GraphHandle, unsigned long long))           \
  X(graphExecUpdate, cuGraphExecUpdate_v2, (GraphInstanceHandle, GraphHandle, GraphUpdateOutcome *))                   \
  X(graphExecDestroy, cuGraphExecDestroy, (GraphInstanceHandle))                                                       \
  X(graphLaunch, cuGraphLaunch, (GraphInstanceHandle, StreamHandle))                                                   \
  X(eventCreate, cuEventCreate, (EventHandle *, unsigned))                                                             \
  X(eventDestroy, cuEventDestroy_v2, (EventHandle))                                                                    \
  X(eventRecord, cuEventRecord, (EventHandle, StreamHandle))                                                           \
  X(eventQuery, cuEventQuery, (EventHandle))                                                                           \
  X(eventElapsedTime, cuEventElapsedTime, (float *, EventHandle, EventHandle))                                         \
  X(moduleLoadDataEx, cuModuleLoadDataEx, (ModuleHandle *, const void *, unsigned, JitOption *, void **))              \
  X(moduleUnload, cuModuleUnload, (ModuleHandle))                                                                      \
  X(moduleGetFunction, cuModuleGetFunction, (FunctionHandle *, ModuleHandle, const char *))                            \
  X(moduleGetGlobal, cuModuleGetGlobal_v2, (Address *, size_t *, ModuleHandle, const char *))                          \
  X(funcGetAttribute, cuFuncGetAttribute, (int *, FunctionAttribute, FunctionHandle))                                  \
  X(funcSetAttribute, cuFuncSetAttribute, (FunctionHandle, FunctionAttribute, int))                                    \
  X(occupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSize,                                                  \
    (int *, int *, FunctionHandle, size_t (*)(int), size_t, int))                                                      \
  X(launchKernel, cuLaunchKernel,                                                                                      \
    (FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle, void **,      \
     void **))

struct Api {
#define WEFT_DECLARE(member, symbol, parameters) Result(*member) parameters; // NOLINT(bugprone-macro-parentheses)
  WEFT_CUDA_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
};

} // namespace weft::cuda
