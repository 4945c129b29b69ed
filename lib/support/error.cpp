#include "support/error.h"

namespace weft {

void throwError(cl_int code, fmt::string_view cause, fmt::format_args values) {
  throw Error(code, fmt::vformat(cause, values));
}

} // namespace weft
