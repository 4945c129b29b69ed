#include "binary/spirv_environment.h"

#include <spirv/unified1/spirv.hpp>

namespace weft::spirv {

std::span<const char *const> instructionSets() {
  static constexpr const char *names[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};
  return names;
}

std::span<const char *const> extensions() {
  static constexpr const char *names[] = {"SPV_EXT_shader_atomic_float_add",    "SPV_EXT_shader_atomic_float_min_max",
                                          "SPV_KHR_bit_instructions",           "SPV_KHR_expect_assume",
                                          "SPV_KHR_integer_dot_product",        "SPV_KHR_linkonce_odr",
                                          "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_subgroup_rotate"};
  return names;
}

std::span<const uint32_t> capabilities() {
  static constexpr uint32_t numbers[] = {
      spv::CapabilityAddresses,
      spv::CapabilityAtomicFloat32AddEXT,
      spv::CapabilityAtomicFloat32MinMaxEXT,
      spv::CapabilityAtomicFloat64AddEXT,
      spv::CapabilityAtomicFloat64MinMaxEXT,
      spv::CapabilityBitInstructions,
      spv::CapabilityDotProduct,
      spv::CapabilityDotProductInput4x8Bit,
      spv::CapabilityDotProductInput4x8BitPacked,
      spv::CapabilityExpectAssumeKHR,
      spv::CapabilityFloat16,
      spv::CapabilityFloat16Buffer,
      spv::CapabilityFloat64,
      spv::CapabilityGenericPointer,
      spv::CapabilityGroupNonUniform,
      spv::CapabilityGroupNonUniformArithmetic,
      spv::CapabilityGroupNonUniformBallot,
      spv::CapabilityGroupNonUniformClustered,
      spv::CapabilityGroupNonUniformRotateKHR,
      spv::CapabilityGroupNonUniformShuffle,
      spv::CapabilityGroupNonUniformShuffleRelative,
      spv::CapabilityGroupNonUniformVote,
      spv::CapabilityGroups,
      spv::CapabilityImage1D,
      spv::CapabilityImageBasic,
      spv::CapabilityImageBuffer,
      spv::CapabilityImageReadWrite,
      spv::CapabilityInt16,
      spv::CapabilityInt64,
      spv::CapabilityInt64Atomics,
      spv::CapabilityInt8,
      spv::CapabilityKernel,
      spv::CapabilityLinkage,
      spv::CapabilityLiteralSampler,
      spv::CapabilitySampled1D,
      spv::CapabilitySampledBuffer,
      spv::CapabilitySubgroupDispatch,
      spv::CapabilityVector16,
  };
  return numbers;
}

} // namespace weft::spirv
