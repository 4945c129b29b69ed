#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

using namespace weft;

namespace {

void setMode(Sampler::Modes &modes, cl_sampler_properties name, cl_sampler_properties value) {
  auto within = [&](cl_uint first, cl_uint last) {
    require(value >= first && value <= last, CL_INVALID_VALUE, "{:#x} is not a value of sampler property {:#x}", value,
            name);
    return static_cast<cl_uint>(value);
  };
  switch (name) {
  case CL_SAMPLER_NORMALIZED_COORDS: modes.normalized = within(CL_FALSE, CL_TRUE); break;
  case CL_SAMPLER_ADDRESSING_MODE: modes.addressing = within(CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT); break;
  case CL_SAMPLER_FILTER_MODE: modes.filter = within(CL_FILTER_NEAREST, CL_FILTER_LINEAR); break;
  case CL_SAMPLER_MIP_FILTER_MODE_KHR: modes.mipFilter = within(CL_FILTER_NEAREST, CL_FILTER_LINEAR); break;
  case CL_SAMPLER_LOD_MIN_KHR: modes.leastLod = std::bit_cast<float>(static_cast<uint32_t>(value)); break;
  case CL_SAMPLER_LOD_MAX_KHR: modes.mostLod = std::bit_cast<float>(static_cast<uint32_t>(value)); break;
  default: fail(CL_INVALID_VALUE, "{:#x} is not a sampler property", name);
  }
}

} // namespace

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties *list, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    requireImages(context);
    Sampler::Modes modes;
    auto properties =
        readProperties(list, CL_INVALID_VALUE, [&](cl_sampler_properties name, cl_sampler_properties value) {
          require(name < CL_SAMPLER_MIP_FILTER_MODE_KHR || context.offers("cl_khr_mipmap_image"), CL_INVALID_VALUE,
                  "{:#x} is not a sampler property of the context's devices", name);
          setMode(modes, name, value);
        });
    return publish<cl_sampler>(makeRef<Sampler>(context, modes, std::move(properties)));
  });
}

cl_sampler clCreateSampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    requireImages(context);
    Sampler::Modes modes;
    setMode(modes, CL_SAMPLER_NORMALIZED_COORDS, normalized);
    setMode(modes, CL_SAMPLER_ADDRESSING_MODE, addressing);
    setMode(modes, CL_SAMPLER_FILTER_MODE, filter);
    return publish<cl_sampler>(makeRef<Sampler>(context, modes, std::vector<cl_sampler_properties>()));
  });
}

cl_int clRetainSampler(cl_sampler handle) { return retain(handle); }

cl_int clReleaseSampler(cl_sampler handle) { return release(handle); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Sampler &sampler) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return answer.set<cl_uint>(sampler.referenceCount());
    case CL_SAMPLER_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&sampler.context()));
    case CL_SAMPLER_NORMALIZED_COORDS: return answer.set<cl_bool>(sampler.modes().normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return answer.set<cl_addressing_mode>(sampler.modes().addressing);
    case CL_SAMPLER_FILTER_MODE: return answer.set<cl_filter_mode>(sampler.modes().filter);
    case CL_SAMPLER_PROPERTIES: return answer.setArray<cl_sampler_properties>(sampler.properties());
    default: unknownQuery(name);
    }
  });
}
