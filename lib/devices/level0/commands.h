// Commands as entries of command lists.
#pragma once

#include "devices/abilities.h"
#include "devices/level0/image.h"

#include <mutex>

namespace weft::level0 {

using OwnedList = Owned<ze_command_list_handle_t, &Api::zeCommandListDestroy>;

ze_command_queue_desc_t describeQueue(const Gpu &gpu);

/// Later entries start after it. It waits for `waits`, or if there are none, for all earlier entries.
void appendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, std::span<ze_event_handle_t> waits = {});

/// A list, and where its launches get their textures and keep them alive.
struct Destination {
  ze_command_list_handle_t list;
  Textures &textures;
  Textures::InUse &used;
};

/// A marker, copy, fill or launch, which earlier entries do not hold back unless they are barriers. `signal` may be
/// null.
void append(const Destination &to, const driver::Command &command, ze_event_handle_t signal);

/// Whether it reads or writes memory that the driver did not allocate, or is no work for the GPU at all.
bool involvesHost(const driver::Command &command);

/// A regular command list, with a queue to run it.
class Graph final : public driver::Graph {
public:
  /// No command may involve the host.
  Graph(const Gpu &gpu, std::span<const driver::Node> nodes);

  /// Returns when it has ended. Any thread may call this.
  void run() const;

private:
  Textures::InUse textures_;
  OwnedList list_;
  Owned<ze_command_queue_handle_t, &Api::zeCommandQueueDestroy> queue_;
  mutable std::mutex mutex_; ///< A list cannot run beside itself.
};

} // namespace weft::level0
