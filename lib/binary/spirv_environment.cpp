#include "binary/spirv_environment.h"

#include <spirv/unified1/spirv.hpp>

#include <algorithm>

namespace weft::spirv {
namespace {

template <class Value> struct Offer {
  Value value;
  const char *feature = nullptr; ///< Of OpenCL C, if it needs one.
};

template <class Value>
std::vector<Value> offered(const Language &language, std::initializer_list<Offer<Value>> offers) {
  std::vector<Value> values;
  for (const auto &[value, feature] : offers)
    if (!feature || std::ranges::count(language.features, feature)) values.push_back(value);
  return values;
}

} // namespace

std::span<const char *const> instructionSets() {
  static constexpr const char *names[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};
  return names;
}

std::vector<const char *> extensions(const Language &language) {
  return offered<const char *>(language,
                               {{"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"},
                                {"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"},
                                {"SPV_INTEL_fp_fast_math_mode"},
                                {"SPV_INTEL_subgroups", "cl_intel_subgroups"},
                                {"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"},
                                {"SPV_KHR_expect_assume"},
                                {"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"},
                                {"SPV_KHR_linkonce_odr"},
                                {"SPV_KHR_no_integer_wrap_decoration"},
                                {"SPV_KHR_non_semantic_info"},
                                {"SPV_KHR_shader_clock", "cl_khr_kernel_clock"},
                                {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
                                {"SPV_KHR_uniform_group_instructions", "cl_khr_subgroup_non_uniform_arithmetic"}});
}

std::vector<uint32_t> capabilities(const Language &language) {
  return offered<uint32_t>(language,
                           {
                               {spv::CapabilityAddresses},
                               {spv::CapabilityAtomicFloat32AddEXT, "__opencl_c_ext_fp32_global_atomic_add"},
                               {spv::CapabilityAtomicFloat32MinMaxEXT, "__opencl_c_ext_fp32_global_atomic_min_max"},
                               {spv::CapabilityAtomicFloat64AddEXT, "__opencl_c_ext_fp64_global_atomic_add"},
                               {spv::CapabilityAtomicFloat64MinMaxEXT, "__opencl_c_ext_fp64_global_atomic_min_max"},
                               {spv::CapabilityBitInstructions, "cl_khr_extended_bit_ops"},
                               {spv::CapabilityDeviceEnqueue, "__opencl_c_device_enqueue"},
                               {spv::CapabilityDotProduct, "cl_khr_integer_dot_product"},
                               {spv::CapabilityDotProductInput4x8Bit, "__opencl_c_integer_dot_product_input_4x8bit"},
                               {spv::CapabilityDotProductInput4x8BitPacked, "cl_khr_integer_dot_product"},
                               {spv::CapabilityExpectAssumeKHR},
                               {spv::CapabilityFPFastMathModeINTEL},
                               {spv::CapabilityFloat16, "cl_khr_fp16"},
                               {spv::CapabilityFloat16Buffer},
                               {spv::CapabilityFloat64, "cl_khr_fp64"},
                               {spv::CapabilityGenericPointer, "__opencl_c_generic_address_space"},
                               {spv::CapabilityGroupNonUniform, "cl_khr_subgroup_non_uniform_vote"},
                               {spv::CapabilityGroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"},
                               {spv::CapabilityGroupNonUniformBallot, "cl_khr_subgroup_ballot"},
                               {spv::CapabilityGroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"},
                               {spv::CapabilityGroupNonUniformRotateKHR, "cl_khr_subgroup_rotate"},
                               {spv::CapabilityGroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
                               {spv::CapabilityGroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"},
                               {spv::CapabilityGroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"},
                               {spv::CapabilityGroupUniformArithmeticKHR, "cl_khr_subgroup_non_uniform_arithmetic"},
                               {spv::CapabilityGroups},
                               {spv::CapabilityImage1D},
                               {spv::CapabilityImageBasic},
                               {spv::CapabilityImageBuffer},
                               {spv::CapabilityImageMipmap, "cl_khr_mipmap_image"},
                               {spv::CapabilityImageReadWrite},
                               {spv::CapabilityInt16},
                               {spv::CapabilityInt64},
                               {spv::CapabilityInt64Atomics, "cl_khr_int64_base_atomics"},
                               {spv::CapabilityInt8},
                               {spv::CapabilityKernel},
                               {spv::CapabilityLinkage},
                               {spv::CapabilityLiteralSampler},
                               {spv::CapabilityPipes, "__opencl_c_pipes"},
                               {spv::CapabilitySampled1D},
                               {spv::CapabilitySampledBuffer},
                               {spv::CapabilityShaderClockKHR, "cl_khr_kernel_clock"},
                               {spv::CapabilitySubgroupBufferBlockIOINTEL, "cl_intel_subgroups"},
                               {spv::CapabilitySubgroupDispatch},
                               {spv::CapabilitySubgroupImageBlockIOINTEL, "cl_intel_subgroups"},
                               {spv::CapabilitySubgroupShuffleINTEL, "cl_intel_subgroups"},
                               {spv::CapabilityUniformDecoration},
                               {spv::CapabilityVector16},
                           });
}

} // namespace weft::spirv
