#pragma once

#include <CL/cl.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace weft {

/// An OpenCL error code, and a sentence that names the cause.
class Error : public std::runtime_error {
public:
  Error(cl_int code, const std::string &cause) : std::runtime_error(cause), code_(code) {}
  cl_int code() const { return code_; }

private:
  cl_int code_;
};

/// Not a template, so that each file that can fail need not compile the formatter.
[[noreturn]] void throwError(cl_int code, fmt::string_view cause, fmt::format_args values);

template <class... Values>
[[noreturn]] void fail(cl_int code, fmt::format_string<Values...> cause, Values &&...values) {
  throwError(code, cause, fmt::make_format_args(values...));
}

/// Formats the cause only on failure, so a check that holds costs a branch.
template <class... Values>
void require(bool holds, cl_int code, fmt::format_string<Values...> cause, Values &&...values) {
  if (!holds) [[unlikely]]
    fail(code, cause, std::forward<Values>(values)...);
}

} // namespace weft
