#pragma once

#include "CL/core/context.h"
#include "binary/launch_abi.h"

namespace weft {

class Sampler final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Sampler;

  struct Modes {
    cl_bool normalized = CL_TRUE;
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
    cl_filter_mode filter = CL_FILTER_NEAREST, mipFilter = CL_FILTER_NEAREST;
    float leastLod = 0, mostLod = CL_MAXFLOAT;
  };

  Sampler(Context &context, Modes modes, std::vector<cl_sampler_properties> properties)
      : ContextObject(kind, context), modes_(modes), properties_(std::move(properties)) {}

  const Modes &modes() const { return modes_; }
  const std::vector<cl_sampler_properties> &properties() const { return properties_; }

  /// As a kernel would write it with the CLK_* constants, whose modes come in the same order as the API's.
  uint64_t bits() const {
    return modes_.normalized | (modes_.addressing - CL_ADDRESS_NONE) << 1 |
           0x10 << (modes_.filter - CL_FILTER_NEAREST) |
           (modes_.mipFilter == CL_FILTER_LINEAR ? abi::LinearBetweenLevels : 0U) |
           abi::lodBits(modes_.leastLod, modes_.mostLod);
  }

private:
  const Modes modes_;
  const std::vector<cl_sampler_properties> properties_;
};

} // namespace weft
