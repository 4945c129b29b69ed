// Copies and fills in the host's memory. `bytes` selects a part of the target, counted through its rows.
#pragma once

#include "devices/command.h"

namespace weft::driver {

void copyOnHost(const Region &source, const Region &target, Interval bytes);

/// `bytes` starts at a multiple of the pattern's size.
void fillOnHost(const Fill &fill, Interval bytes);

/// A `HostCall`, or a copy or a fill that stays on the host.
bool isForHost(const Command &command);

/// Runs all of such a command.
void runOnHost(const Command &command);

} // namespace weft::driver
