#include "devices/cuda/executor.h"

#include "devices/common/host_transfers.h"
#include "devices/cuda/graph.h"

namespace weft::cuda {
namespace {

bool isOnHost(const driver::Endpoint &endpoint) { return endpoint.space == driver::AddressSpace::Host; }

const Code &codeOf(const driver::Launch &launch) { return *static_cast<const Code *>(launch.code); }

} // namespace

Executor::Executor(Gpu &gpu)
    : stream_(createStreamOn(gpu)), transfers_(gpu, stream_.get()), printer_(gpu, stream_.get(), transfers_) {}

bool Executor::needsHost(const driver::Command &command) {
  if (const auto *copy = std::get_if<driver::Copy>(&command)) return isOnHost(copy->source) || isOnHost(copy->target);
  if (const auto *fill = std::get_if<driver::Fill>(&command)) return isOnHost(fill->target);
  if (const auto *launch = std::get_if<driver::Launch>(&command)) return codeOf(*launch).kernel().prints;
  return std::holds_alternative<driver::HostCall>(command);
}

void Executor::execute(const driver::Command &command) {
  std::visit([&](const auto &alternative) { this->carryOut(alternative); }, command);
}

void Executor::carryOut(const driver::Copy &copy) {
  const auto &[source, target] = copy;
  if (isOnHost(source) != isOnHost(target))
    transfers_.stage(copy);
  else if (isOnHost(source))
    driver::copyOnHost(source.region, target.region, {0, volume(target.region.extent)});
  else
    transfers_.enqueueCopy(source.region, target.region);
}

void Executor::carryOut(const driver::Fill &fill) {
  if (isOnHost(fill.target))
    driver::fillOnHost(fill, {0, volume(fill.target.region.extent)});
  else
    transfers_.enqueueFill(fill);
}

void Executor::carryOut(const driver::Launch &launch) {
  if (codeOf(launch).kernel().prints)
    printer_.run(codeOf(launch), launch);
  else
    codeOf(launch).enqueue(launch, stream());
}

void Executor::carryOut(const driver::Replay &replay) const {
  static_cast<const Graph *>(replay.graph)->launch(stream());
}

} // namespace weft::cuda
