#pragma once

#include "binary/check_abi.h"

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace weft::cpu {

/// Remembers who has touched each byte of local memory since the last barrier.
class LocalRaces {
public:
  struct Visit {
    const abi::Site *site = nullptr;
    uint64_t epoch = 0; ///< Counts the barriers and the groups, from 1.
    uint16_t item = 0;
    uint16_t subGroup = 0;
    uint32_t subGroupEpoch = 0; ///< Counts the sub-group's barriers.
  };

  explicit LocalRaces(std::span<const std::byte> memory) : memory_(memory), history_(memory.size()) {}

  /// Notes an access that has just been made, and returns an earlier one that it races with, or null.
  const Visit *visit(const Visit &now, uint64_t offset, uint64_t bytes);

private:
  struct History {
    Visit write;
    std::array<Visit, 2> reads; ///< By two work-items, so that one differs from any writer.
    std::byte value;            ///< As `write` left it.
  };

  static const Visit *read(History &history, const Visit &now);
  static const Visit *write(History &history, const Visit &now, std::byte value);

  std::span<const std::byte> memory_;
  std::vector<History> history_;
};

} // namespace weft::cpu
