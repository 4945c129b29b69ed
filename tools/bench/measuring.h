// What every measurement needs.
#pragma once

#include "bench/child_process.h"
#include "bench/runner.h"

#include <nlohmann/json.hpp>

#include <chrono>

namespace weft::bench {

/// On the way, text from a driver is made valid UTF-8.
template <class Work> auto askChild(Work work, unsigned limitSeconds) {
  using Json = nlohmann::json;
  auto answer = [&] { return Json(work()).dump(-1, ' ', false, Json::error_handler_t::replace); };
  return Json::parse(runInChild(answer, limitSeconds)).template get<decltype(work())>();
}

template <class Work> double secondsFor(const Work &work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what `timed` returns, over at least five calls and `seconds` in all.
double medianOf(const std::function<double()> &timed, double seconds);

/// Checks what `fetch` gives after one `run`, and then times more of those.
Measurement checkAndTime(const Output &output, const Effort &effort, const std::function<void()> &run,
                         const std::function<void(Bytes &)> &fetch);

/// Turns a crash or a hang into an outcome.
Measurement measureInChild(const Effort &effort, const std::function<Measurement()> &measure);

} // namespace weft::bench
