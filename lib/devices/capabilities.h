#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <string>
#include <vector>

namespace weft::driver {

/// An extension, or an optional feature of OpenCL C. Each is also a macro in kernels.
struct Feature {
  std::string name;
  cl_version version;
};

/// What a device offers. Its queries, its extension string, the limits that calls are checked against and the
/// compiler's macros all come from here.
struct Capabilities {
  cl_device_type type = 0;
  std::string name;
  std::string vendor;
  cl_uint vendorId = 0;
  cl_uint computeUnits = 0;
  cl_uint megahertz = 0;
  cl_uint vectorBytes = 0;

  /// The device works on the host's copy of each buffer, and so needs no `Memory` of its own.
  bool sharesHostMemory = false;
  cl_ulong globalBytes = 0;
  cl_ulong maxAllocationBytes = 0;
  cl_ulong cacheBytes = 0;
  cl_uint cacheLineBytes = 0;
  cl_ulong localBytes = 0;
  cl_device_local_mem_type localMemoryType = CL_GLOBAL;
  cl_ulong maxConstantBytes = 0;
  cl_uint maxConstantArguments = 0;
  size_t maxArgumentBytes = 0;
  size_t printBytes = 0;
  size_t maxVariableBytes = 0; ///< Of one program-scope variable.

  size_t maxGroupSize = 0; ///< In all, and in each dimension.
  size_t preferredGroupMultiple = 0;
  bool nonUniformGroups = false;
  cl_uint maxSubGroups = 0;          ///< In a work-group.
  std::vector<size_t> subGroupSizes; ///< Those that a kernel may require.

  cl_device_fp_config halfPrecision = 0;
  cl_device_fp_config singlePrecision = 0;
  cl_device_fp_config doublePrecision = 0;
  cl_device_atomic_capabilities atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  cl_device_atomic_capabilities fences = atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;

  std::vector<Feature> extensions;
  std::vector<Feature> languageFeatures; ///< The `__opencl_c_*` names.

  bool offers(std::string_view feature) const {
    return std::ranges::count(extensions, feature, &Feature::name) ||
           std::ranges::count(languageFeatures, feature, &Feature::name);
  }
};

} // namespace weft::driver
