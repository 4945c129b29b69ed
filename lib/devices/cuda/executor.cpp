#include "devices/cuda/executor.h"

#include "devices/common/host_transfers.h"
#include "devices/common/print_records.h"
#include "devices/cuda/graph.h"
#include "devices/cuda/image.h"
#include "devices/cuda/memory.h"

namespace weft::cuda {
namespace {

const Code &codeOf(const driver::Launch &launch) { return *static_cast<const Code *>(launch.code); }

enum class Route { Host, Staged, Gpu };

/// Managed pages are likely to be on the GPU, and the host would fault on each.
Route routeOf(const driver::Copy &copy) {
  const auto [near, far] = std::minmax({placeOf(copy.source), placeOf(copy.target)});
  // A buffer may be read into the very memory that it uses.
  if (far <= Place::Pinned || (far == Place::Managed && copy.source.addressed().overlaps(copy.target.addressed())))
    return Route::Host;
  return near == Place::Pageable ? Route::Staged : Route::Gpu;
}

Route routeOf(const driver::Command &command) {
  if (const auto *copy = std::get_if<driver::Copy>(&command)) return routeOf(*copy);
  if (const auto *fill = std::get_if<driver::Fill>(&command))
    return placeOf(fill->target) <= Place::Pinned ? Route::Host : Route::Gpu;
  if (const auto *launch = std::get_if<driver::Launch>(&command))
    return codeOf(*launch).kernel().prints ? Route::Staged : Route::Gpu;
  return std::holds_alternative<driver::HostCall>(command) ? Route::Host : Route::Gpu;
}

} // namespace

Executor::Executor(Gpu &gpu, bool isForGraph)
    : device_(gpu.device()), isForGraph_(isForGraph), stream_(createStreamOn(gpu)), transfers_(gpu, stream_.get()),
      printer_(gpu, stream_.get(), transfers_) {}

bool Executor::needsHost(const driver::Command &command) { return routeOf(command) != Route::Gpu; }

std::optional<Interval> Executor::targetOf(const driver::Command &command) {
  if (const auto *copy = std::get_if<driver::Copy>(&command)) return copy->target.addressed().bounds();
  if (const auto *fill = std::get_if<driver::Fill>(&command)) return fill->target.addressed().bounds();
  return std::nullopt;
}

void Executor::execute(const driver::Command &command) {
  const Route route = routeOf(command);
  if (route == Route::Host) return driver::runOnHost(command);
  if (std::optional<Interval> target = targetOf(command)) Mirror::invalidate(*target);
  if (const auto *copy = std::get_if<driver::Copy>(&command); copy && route == Route::Staged)
    return transfers_.stage(copy->source.addressed(), copy->target.addressed(),
                            placeOf(copy->source) == Place::Pageable);
  std::visit([&](const auto &alternative) { this->carryOut(alternative); }, command);
}

void Executor::carryOut(const driver::Marker &marker) const {
  for (Interval bytes : marker.migrated)
    if (placeOf({nullptr, Region::linear(bytes.begin, bytes.size())}) == Place::Managed)
      check(api().memPrefetchAsync(bytes.begin, bytes.size(), marker.isForHost ? hostDevice : device_, stream()),
            "migrate managed memory");
}

void Executor::carryOut(const driver::Copy &copy) {
  transfers_.enqueueCopy(copy.source.addressed(), copy.target.addressed());
}

void Executor::carryOut(const driver::Fill &fill) { transfers_.enqueueFill(fill); }

void Executor::carryOut(const driver::Launch &launch) {
  for (const Image *image : codeOf(launch).sampledImages(launch))
    if (Mirror *mirror = image->mirror()) isForGraph_ ? mirror->copyAll(stream()) : mirror->refresh(stream());
  if (!codeOf(launch).kernel().prints)
    codeOf(launch).enqueue(launch, stream());
  else if (!printer_.run(codeOf(launch), launch))
    warning_ = driver::lostPrintRecords;
}

void Executor::carryOut(const driver::Replay &replay) const {
  static_cast<const Graph *>(replay.graph)->launch(stream());
}

} // namespace weft::cuda
