#include "tensor/engine/errors.h"

namespace weft::tensor::detail {

void throwError(fmt::string_view cause, fmt::format_args values) { throw Error(fmt::vformat(cause, values)); }

std::string describe(const Tensor &tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return fmt::format("{}{} on device {}", tensor.dtype(), tensor.sizes(), tensor.device().index());
}

} // namespace weft::tensor::detail
