#include "devices/cuda/executor.h"

#include "devices/common/host_transfers.h"
#include "devices/cuda/graph.h"

namespace weft::cuda {
namespace {

const Code &codeOf(const driver::Launch &launch) { return *static_cast<const Code *>(launch.code); }

} // namespace

Executor::Executor(Gpu &gpu)
    : stream_(createStreamOn(gpu)), transfers_(gpu, stream_.get()), printer_(gpu, stream_.get(), transfers_) {}

bool Executor::needsHost(const driver::Command &command) {
  if (const auto *copy = std::get_if<driver::Copy>(&command)) return isOnHost(copy->source) || isOnHost(copy->target);
  if (const auto *launch = std::get_if<driver::Launch>(&command)) return codeOf(*launch).kernel().prints;
  return driver::isForHost(command);
}

void Executor::execute(const driver::Command &command) {
  if (driver::isForHost(command)) return driver::runOnHost(command);
  std::visit([&](const auto &alternative) { this->carryOut(alternative); }, command);
}

void Executor::carryOut(const driver::Copy &copy) {
  if (isOnHost(copy.source) != isOnHost(copy.target))
    transfers_.stage(copy);
  else
    transfers_.enqueueCopy(copy.source.region, copy.target.region);
}

void Executor::carryOut(const driver::Fill &fill) { transfers_.enqueueFill(fill); }

void Executor::carryOut(const driver::Launch &launch) {
  if (!codeOf(launch).kernel().prints)
    codeOf(launch).enqueue(launch, stream());
  else if (!printer_.run(codeOf(launch), launch))
    warning_ = "a kernel filled printf's buffer: its later calls returned -1, and their text is missing";
}

void Executor::carryOut(const driver::Replay &replay) const {
  static_cast<const Graph *>(replay.graph)->launch(stream());
}

} // namespace weft::cuda
