#pragma once

#include "CL/core/tensor.h"

namespace weft {

/// `name` is what messages call the tensor.
Tensor checkedTensor(const cl_tensor_desc_exp *descriptor, std::string_view name = "the tensor");

} // namespace weft
