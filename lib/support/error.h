#pragma once

#include <CL/cl.h>
#include <fmt/core.h>

#include <exception>
#include <memory>
#include <string>

namespace weft {

/// An OpenCL error code, and a sentence that names the cause.
class Error : public std::exception {
public:
  Error(cl_int code, std::string cause) : code_(code), cause_(std::make_shared<const std::string>(std::move(cause))) {}
  // Declared so that a move copies too, and leaves the cause in place.
  Error(const Error &) = default;
  Error &operator=(const Error &) = default;
  ~Error() override = default;

  cl_int code() const { return code_; }
  const char *what() const noexcept override { return cause_->c_str(); }

private:
  cl_int code_;
  /// Copies on several threads share it. std::runtime_error would count them inside libstdc++, where ThreadSanitizer
  /// cannot see that the last one is ordered after the others.
  std::shared_ptr<const std::string> cause_;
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
