#include "tensor/engine/errors.h"

namespace weft::tensor::detail {

template <class Kind> void throwError(fmt::string_view cause, fmt::format_args values) {
  throw Kind(fmt::vformat(cause, values));
}
template void throwError<Error>(fmt::string_view, fmt::format_args);
template void throwError<DTypeError>(fmt::string_view, fmt::format_args);
template void throwError<IndexError>(fmt::string_view, fmt::format_args);
template void throwError<DeviceError>(fmt::string_view, fmt::format_args);

std::string describe(const Tensor &tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return fmt::format("{}{} on device {}", tensor.dtype(), tensor.sizes(), tensor.device().index());
}

} // namespace weft::tensor::detail
