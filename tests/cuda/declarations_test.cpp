// lib/devices/cuda/api.h against the toolkit's header.
#if __has_include(<cuda.h>)
#include "devices/cuda/api.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <gtest/gtest.h>

// Drivers before CUDA 12.2 have only the first version, which later headers hide.
#undef cuMemPrefetchAsync
extern "C" std::remove_pointer_t<PFN_cuMemPrefetchAsync_v8000> cuMemPrefetchAsync;

namespace weft::cuda {
namespace {

/// Turns each of Weft's types into the one that it stands for.
template <class Type> struct Theirs : std::type_identity<Type> {};
template <class Type> using TheirType = typename Theirs<Type>::type;
template <class Type> struct Theirs<Type *> : std::type_identity<TheirType<Type> *> {};
template <class Type> struct Theirs<const Type> : std::type_identity<const TheirType<Type>> {};
template <class Return, class... Parameters>
struct Theirs<Return(Parameters...)> : std::type_identity<TheirType<Return>(TheirType<Parameters>...)> {};

template <class Ours, class Type> struct SameSize : std::type_identity<Type> {
  static_assert(sizeof(Ours) == sizeof(Type));
};
template <> struct Theirs<Result> : SameSize<Result, CUresult> {};
template <> struct Theirs<DeviceAttribute> : SameSize<DeviceAttribute, CUdevice_attribute> {};
template <> struct Theirs<FunctionAttribute> : SameSize<FunctionAttribute, CUfunction_attribute> {};
template <> struct Theirs<JitOption> : SameSize<JitOption, CUjit_option> {};
template <> struct Theirs<MemoryType> : SameSize<MemoryType, CUmemorytype> {};
template <> struct Theirs<CaptureMode> : SameSize<CaptureMode, CUstreamCaptureMode> {};
template <> struct Theirs<GraphUpdateOutcome> : SameSize<GraphUpdateOutcome, CUgraphExecUpdateResultInfo> {};
template <> struct Theirs<Uuid> : SameSize<Uuid, CUuuid> {};
template <> struct Theirs<Copy3D> : SameSize<Copy3D, CUDA_MEMCPY3D> {};
template <> struct Theirs<PoolAttribute> : SameSize<PoolAttribute, CUmemPool_attribute> {};
template <> struct Theirs<PoolProperties> : SameSize<PoolProperties, CUmemPoolProps> {};
template <> struct Theirs<PoolAccess> : SameSize<PoolAccess, CUmemAccessDesc> {};
template <> struct Theirs<ArrayShape> : SameSize<ArrayShape, CUDA_ARRAY3D_DESCRIPTOR> {};
template <> struct Theirs<TextureRows> : SameSize<TextureRows, CUDA_RESOURCE_DESC> {};
template <> struct Theirs<TextureSampling> : SameSize<TextureSampling, CUDA_TEXTURE_DESC> {};

TEST(Declarations, FunctionsHaveTheirTypes) {
#define WEFT_CHECK(member, symbol, parameters)                                                                         \
  EXPECT_TRUE((std::is_same_v<TheirType<decltype(Api::member)>, decltype(&::symbol)>)) << #symbol;
  WEFT_CUDA_FUNCTIONS(WEFT_CHECK)
#undef WEFT_CHECK
}

#define EXPECT_VALUE(ours, theirs) EXPECT_EQ(static_cast<unsigned>(ours), static_cast<unsigned>(theirs))

TEST(Declarations, ConstantsHaveTheirValues) {
  EXPECT_VALUE(Result::Success, CUDA_SUCCESS);
  EXPECT_VALUE(Result::InvalidValue, CUDA_ERROR_INVALID_VALUE);
  EXPECT_VALUE(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_VALUE(Result::NoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_VALUE(Result::InvalidContext, CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_VALUE(Result::InvalidPtx, CUDA_ERROR_INVALID_PTX);
  EXPECT_VALUE(Result::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_VALUE(Result::NotFound, CUDA_ERROR_NOT_FOUND);
  EXPECT_VALUE(Result::NotReady, CUDA_ERROR_NOT_READY);
  EXPECT_VALUE(Result::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_VALUE(Result::IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_VALUE(Result::MisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS);
  EXPECT_VALUE(Result::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_VALUE(Result::GraphUpdateFailed, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);

  EXPECT_VALUE(DeviceAttribute::MaxPitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  EXPECT_VALUE(DeviceAttribute::KiloHertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  EXPECT_VALUE(DeviceAttribute::Multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_VALUE(DeviceAttribute::CacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  EXPECT_VALUE(DeviceAttribute::UnifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  EXPECT_VALUE(DeviceAttribute::CapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_VALUE(DeviceAttribute::CapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_VALUE(DeviceAttribute::ConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  EXPECT_VALUE(DeviceAttribute::MaxOptInSharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_VALUE(DeviceAttribute::WarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  EXPECT_VALUE(DeviceAttribute::RegistersInBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  EXPECT_VALUE(DeviceAttribute::TextureAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  EXPECT_VALUE(DeviceAttribute::OverlapsCopies, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP);
  EXPECT_VALUE(DeviceAttribute::HasWatchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
  EXPECT_VALUE(DeviceAttribute::IsIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  EXPECT_VALUE(DeviceAttribute::PciBus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  EXPECT_VALUE(DeviceAttribute::PciDevice, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
  EXPECT_VALUE(DeviceAttribute::PciDomain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
  EXPECT_VALUE(DeviceAttribute::CopyEngines, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  EXPECT_VALUE(DeviceAttribute::TexturePitchAlignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  EXPECT_VALUE(DeviceAttribute::MaxTextureWidth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
  EXPECT_VALUE(DeviceAttribute::MaxTextureHeight, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
  EXPECT_VALUE(DeviceAttribute::MaxTexturePitch, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH);
  EXPECT_VALUE(DeviceAttribute::MaxVolumeWidth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH);
  EXPECT_VALUE(DeviceAttribute::MaxVolumeHeight, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT);
  EXPECT_VALUE(DeviceAttribute::MaxVolumeDepth, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH);
  EXPECT_VALUE(DeviceAttribute::HasMemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);

  EXPECT_VALUE(FunctionAttribute::MaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_VALUE(FunctionAttribute::MaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_VALUE(JitOption::MaxRegisters, CU_JIT_MAX_REGISTERS);
  EXPECT_VALUE(JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_VALUE(JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_VALUE(JitOption::InfoLog, CU_JIT_INFO_LOG_BUFFER);
  EXPECT_VALUE(JitOption::InfoLogBytes, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
  EXPECT_VALUE(JitOption::OptimizationLevel, CU_JIT_OPTIMIZATION_LEVEL);
  EXPECT_VALUE(JitOption::Verbose, CU_JIT_LOG_VERBOSE);
  EXPECT_VALUE(PoolAttribute::ReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  EXPECT_VALUE(ChannelFormat::UInt8, CU_AD_FORMAT_UNSIGNED_INT8);
  EXPECT_VALUE(ChannelFormat::UInt16, CU_AD_FORMAT_UNSIGNED_INT16);
  EXPECT_VALUE(ChannelFormat::Int8, CU_AD_FORMAT_SIGNED_INT8);
  EXPECT_VALUE(ChannelFormat::Int16, CU_AD_FORMAT_SIGNED_INT16);
  EXPECT_VALUE(ChannelFormat::Half, CU_AD_FORMAT_HALF);
  EXPECT_VALUE(Addressing::Wrap, CU_TR_ADDRESS_MODE_WRAP);
  EXPECT_VALUE(Addressing::Mirror, CU_TR_ADDRESS_MODE_MIRROR);
  EXPECT_VALUE(Addressing::Border, CU_TR_ADDRESS_MODE_BORDER);
  EXPECT_VALUE(pinnedForAllContexts, CU_MEMHOSTALLOC_PORTABLE);
  EXPECT_VALUE(hostDevice, CU_DEVICE_CPU);
  EXPECT_VALUE(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_VALUE(MemoryType::Array, CU_MEMORYTYPE_ARRAY);
  EXPECT_VALUE(MemoryType::Unified, CU_MEMORYTYPE_UNIFIED);
  EXPECT_VALUE(streamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_VALUE(eventDisableTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_VALUE(attachGlobal, CU_MEM_ATTACH_GLOBAL);
}

TEST(Declarations, PoolsAndTexturesAreDescribedAlike) {
  const auto pool = std::bit_cast<CUmemPoolProps>(PoolProperties{.device = 3});
  EXPECT_EQ(std::tuple(pool.allocType, pool.handleTypes, pool.location.type, pool.location.id),
            std::tuple(CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, CU_MEM_LOCATION_TYPE_DEVICE, 3));
  const auto access = std::bit_cast<CUmemAccessDesc>(PoolAccess{.device = 3});
  EXPECT_EQ(std::tuple(access.location.type, access.location.id, access.flags),
            std::tuple(CU_MEM_LOCATION_TYPE_DEVICE, 3, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));

  const auto resource =
      std::bit_cast<CUDA_RESOURCE_DESC>(TextureRows{.address = 1, .channels = 2, .width = 3, .height = 4, .pitch = 5});
  const auto &rows = resource.res.pitch2D;
  EXPECT_EQ(std::tuple(resource.resType, resource.flags, rows.format),
            std::tuple(CU_RESOURCE_TYPE_PITCH2D, 0, CU_AD_FORMAT_FLOAT));
  EXPECT_EQ(std::tuple(rows.devPtr, rows.numChannels, rows.width, rows.height, rows.pitchInBytes),
            std::tuple(1, 2, 3, 4, 5));
  const auto sampling = std::bit_cast<CUDA_TEXTURE_DESC>(
      TextureSampling{.addressing = {{}, Addressing::Clamp}, .isLinear = 1, .flags = normalizedCoordinates});
  EXPECT_EQ(std::tuple(sampling.addressMode[1], sampling.filterMode, sampling.flags),
            std::tuple(CU_TR_ADDRESS_MODE_CLAMP, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_NORMALIZED_COORDINATES));
}

TEST(Declarations, ArraysAreDescribedAlike) {
  const auto shape = std::bit_cast<CUDA_ARRAY3D_DESCRIPTOR>(ArrayShape{1, 2, 3, ChannelFormat::Half, 4});
  EXPECT_EQ(std::tuple(shape.Width, shape.Height, shape.Depth, shape.Format, shape.NumChannels, shape.Flags),
            std::tuple(1, 2, 3, CU_AD_FORMAT_HALF, 4, CUDA_ARRAY3D_SURFACE_LDST));
  auto *array = std::bit_cast<ArrayHandle>(Address{8});
  const auto resource = std::bit_cast<CUDA_RESOURCE_DESC>(TextureRows::of(array));
  EXPECT_EQ(std::tuple(resource.resType, resource.res.array.hArray, resource.flags),
            std::tuple(CU_RESOURCE_TYPE_ARRAY, array, 0));
}

#define EXPECT_FIELD(ours, theirs)                                                                                     \
  EXPECT_EQ(std::pair(offsetof(Copy3D, ours), sizeof Copy3D().ours),                                                   \
            std::pair(offsetof(CUDA_MEMCPY3D, theirs), sizeof CUDA_MEMCPY3D().theirs))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member.
#define EXPECT_SIDE(side, prefix)                                                                                      \
  EXPECT_FIELD(side.x, prefix##XInBytes);                                                                              \
  EXPECT_FIELD(side.y, prefix##Y);                                                                                     \
  EXPECT_FIELD(side.z, prefix##Z);                                                                                     \
  EXPECT_FIELD(side.level, prefix##LOD);                                                                               \
  EXPECT_FIELD(side.type, prefix##MemoryType);                                                                         \
  EXPECT_FIELD(side.address, prefix##Device);                                                                          \
  EXPECT_FIELD(side.pitch, prefix##Pitch);                                                                             \
  EXPECT_FIELD(side.height, prefix##Height)
// NOLINTEND(bugprone-macro-parentheses)

TEST(Declarations, ACopyHasItsLayout) {
  EXPECT_SIDE(source, src);
  EXPECT_SIDE(target, dst);
  EXPECT_EQ(offsetof(Copy3D, target.array), offsetof(CUDA_MEMCPY3D, dstArray));
  EXPECT_FIELD(rowBytes, WidthInBytes);
  EXPECT_FIELD(rows, Height);
  EXPECT_FIELD(slices, Depth);
}

} // namespace
} // namespace weft::cuda
#endif
