// Checks of values that are on a device.
#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

enum class Verdict {
  Now,  ///< The check waits for the stream, and throws. A graph cannot wait, so there it is as `Later`.
  Later ///< The next read or synchronisation throws.
};

/// An error if any of `isBad` is true. The message starts with the operation's name. Its {0} is the
/// first bad one of `values`, which are integers of the same sizes, and its {1} is that one's row-major position.
void refuseAny(const Tensor &isBad, const Tensor &values, const FaultMessage &message, Verdict verdict);

} // namespace weft::tensor::detail
