#pragma once

#include "devices/cuda/printer.h"

#include <optional>

namespace weft::cuda {

/// Carries out commands on one CUDA stream. The GPU's context must be current.
class Executor {
public:
  explicit Executor(Gpu &gpu, bool isForGraph = false);

  StreamHandle stream() const { return stream_.get(); }

  /// Whether the host has a part in the command beyond enqueueing it.
  static bool needsHost(const driver::Command &command);

  /// The addresses that a copy or a fill writes.
  static std::optional<Interval> targetOf(const driver::Command &command);

  /// For a command that needs the host, the stream must be idle, and the call returns when the command has ended. Any
  /// other is only enqueued.
  void execute(const driver::Command &command);

  /// Null, or a warning about the command that has just ended.
  const char *takeWarning() { return std::exchange(warning_, nullptr); }

private:
  void carryOut(const driver::Marker &marker) const;
  void carryOut(const driver::Copy &copy);
  void carryOut(const driver::Fill &fill);
  void carryOut(const driver::Launch &launch);
  void carryOut(const driver::Replay &replay) const;
  static void carryOut(const driver::HostCall &) {}

  const int device_;
  const bool isForGraph_;
  const OwnedStream stream_;
  Transfers transfers_;
  Printer printer_;
  const char *warning_ = nullptr;
};

} // namespace weft::cuda
