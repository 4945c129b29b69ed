#include "binary/language.h"

namespace weft {

Language kernelLanguage() {
  return {.features = {"cl_ext_cxx_for_opencl",
                       "cl_ext_float_atomics",
                       "cl_intel_required_subgroup_size",
                       "cl_intel_subgroup_local_block_io",
                       "cl_intel_subgroups",
                       "cl_intel_subgroups_char",
                       "cl_intel_subgroups_long",
                       "cl_intel_subgroups_short",
                       "cl_khr_3d_image_writes",
                       "cl_khr_byte_addressable_store",
                       "cl_khr_depth_images",
                       "cl_khr_extended_bit_ops",
                       "cl_khr_fp16",
                       "cl_khr_fp64",
                       "cl_khr_global_int32_base_atomics",
                       "cl_khr_global_int32_extended_atomics",
                       "cl_khr_image2d_from_buffer",
                       "cl_khr_int64_base_atomics",
                       "cl_khr_int64_extended_atomics",
                       "cl_khr_integer_dot_product",
                       "cl_khr_local_int32_base_atomics",
                       "cl_khr_local_int32_extended_atomics",
                       "cl_khr_subgroup_ballot",
                       "cl_khr_subgroup_clustered_reduce",
                       "cl_khr_subgroup_extended_types",
                       "cl_khr_subgroup_non_uniform_arithmetic",
                       "cl_khr_subgroup_non_uniform_vote",
                       "cl_khr_subgroup_rotate",
                       "cl_khr_subgroup_shuffle",
                       "cl_khr_subgroup_shuffle_relative",
                       "cl_khr_subgroups",
                       "__opencl_c_3d_image_writes",
                       "__opencl_c_atomic_order_acq_rel",
                       "__opencl_c_atomic_order_seq_cst",
                       "__opencl_c_atomic_scope_all_devices",
                       "__opencl_c_atomic_scope_device",
                       "__opencl_c_ext_fp32_global_atomic_add",
                       "__opencl_c_ext_fp32_global_atomic_min_max",
                       "__opencl_c_ext_fp32_local_atomic_add",
                       "__opencl_c_ext_fp32_local_atomic_min_max",
                       "__opencl_c_ext_fp64_global_atomic_add",
                       "__opencl_c_ext_fp64_global_atomic_min_max",
                       "__opencl_c_ext_fp64_local_atomic_add",
                       "__opencl_c_ext_fp64_local_atomic_min_max",
                       "__opencl_c_fp64",
                       "__opencl_c_generic_address_space",
                       "__opencl_c_images",
                       "__opencl_c_int64",
                       "__opencl_c_integer_dot_product_input_4x8bit",
                       "__opencl_c_integer_dot_product_input_4x8bit_packed",
                       "__opencl_c_program_scope_global_variables",
                       "__opencl_c_read_write_images",
                       "__opencl_c_subgroups",
                       "__opencl_c_work_group_collective_functions"},
          .version = 310};
}

Language cpuLanguage() {
  Language language = kernelLanguage();
  language.features.insert(
      language.features.end(),
      {"cl_ext_image_from_buffer", "cl_khr_async_work_group_copy_fence", "cl_khr_device_enqueue_local_arg_types",
       "cl_khr_extended_async_copies", "cl_khr_kernel_clock", "cl_khr_mipmap_image", "cl_khr_mipmap_image_writes",
       "__opencl_c_device_enqueue", "__opencl_c_kernel_clock_scope_device", "__opencl_c_kernel_clock_scope_sub_group",
       "__opencl_c_kernel_clock_scope_work_group", "__opencl_c_pipes"});
  return language;
}

} // namespace weft
