#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace weft::bench {

/// The child ended without an answer.
struct ChildFailure : std::runtime_error {
  ChildFailure(const std::string &cause, bool timedOut) : std::runtime_error(cause), timedOut(timedOut) {}
  bool timedOut;
};

/// Returns what `work` returns in a forked copy of this process, whose drivers see an empty kernel cache.
/// The caller must have only one thread, and so must never have called OpenCL itself.
std::string runInChild(const std::function<std::string()> &work, unsigned limitSeconds);

} // namespace weft::bench
