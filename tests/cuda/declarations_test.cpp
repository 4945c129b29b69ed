// lib/devices/cuda/api.h against the toolkit's header.
#if __has_include(<cuda.h>)
#include "devices/cuda/api.h"

#include <cuda.h>
#include <gtest/gtest.h>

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
template <> struct Theirs<Copy3D> : SameSize<Copy3D, CUDA_MEMCPY3D> {};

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

  EXPECT_VALUE(FunctionAttribute::MaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_VALUE(FunctionAttribute::MaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_VALUE(JitOption::MaxRegisters, CU_JIT_MAX_REGISTERS);
  EXPECT_VALUE(JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_VALUE(JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_VALUE(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_VALUE(MemoryType::Unified, CU_MEMORYTYPE_UNIFIED);
  EXPECT_VALUE(streamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_VALUE(eventBlockingSync, CU_EVENT_BLOCKING_SYNC);
  EXPECT_VALUE(eventDisableTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_VALUE(attachGlobal, CU_MEM_ATTACH_GLOBAL);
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
  EXPECT_FIELD(rowBytes, WidthInBytes);
  EXPECT_FIELD(rows, Height);
  EXPECT_FIELD(slices, Depth);
}

} // namespace
} // namespace weft::cuda
#endif
