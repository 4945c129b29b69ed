#pragma once

#include "devices/common/print_format.h"

namespace weft::driver {

/// For `Observer::warn`.
inline constexpr const char *lostPrintRecords =
    "a kernel filled printf's buffer: its later calls returned -1, and their text is missing";

/// Writes the text of a GPU's records to standard output. See `abi::GpuLaunch::printRecords`.
void printRecords(std::span<const uint64_t> records, const FindString &findString);

} // namespace weft::driver
