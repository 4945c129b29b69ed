// `wgmma` with both operands in shared memory, swizzled in rows of 128 bytes. Each thread computes its own sums, as
// late as it may. So a slice that is overwritten too early, or a sum that is read too early, gives a wrong result.
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cstring>

namespace stand_in {
namespace {

constexpr uint64_t depth = 16, rowBytes = 128, elementBytes = 2, groupThreads = 128;

/// The address of an element. A *line* is a row of A or a column of B.
uint64_t locate(uint64_t descriptor, bool isTransposed, uint64_t line, uint64_t k) {
  if (descriptor >> 46 != uint64_t{1} << 16)
    fail(Result::IllegalInstruction, "{:#x} has another swizzling", descriptor);
  auto field = [&](unsigned shift) { return (descriptor >> shift & 0x3FFF) * 16; };
  const auto [row, column] = isTransposed ? std::pair(k, line) : std::pair(line, k);
  const uint64_t offset = column * elementBytes;
  const uint64_t address =
      field(0) + offset / rowBytes * field(16) + row / 8 * field(32) + row % 8 * rowBytes + offset % rowBytes;
  return address ^ (address >> 7 & 7) << 4;
}

Step decodeProduct(Statement &s) {
  const std::vector<Operand> sums = s.operands.at(0);
  const bool isBrain = s.take("bf16");
  if (!s.take(fmt::format("m64n{}k16", sums.size() * 2)) || s.operands.size() != 8 || s.types.at(0).bits != 32 ||
      s[3].offset != 1 || s[4].offset != 1 || s[5].offset != 1)
    return {};
  return [=, a = s[1], b = s[2], turnsA = s[6].offset != 0, turnsB = s[7].offset != 0](Thread &issuer) {
    issuer.products.emplace_back([=, ofA = issuer.read(a), ofB = issuer.read(b)](Thread &thread) {
      auto real = [&](uint64_t address) -> float {
        uint16_t bits = 0;
        std::memcpy(&bits, thread.reach(Space::Shared, address, sizeof bits), sizeof bits);
        return narrowReal(bits, isBrain);
      };
      const uint64_t id = thread.read({Operand::ThreadId}) % groupThreads, lane = id % warpSize;
      for (uint64_t index = 0; index < sums.size(); ++index) {
        const uint64_t row = id / warpSize * 16 + lane / 4 + index / 2 % 2 * 8;
        const uint64_t column = index / 4 * 8 + lane % 4 * 2 + index % 2;
        auto sum = std::bit_cast<float>(static_cast<uint32_t>(thread.read(sums[index])));
        for (uint64_t k = 0; k < depth; ++k)
          sum += real(locate(ofA, turnsA, row, k)) * real(locate(ofB, turnsB, column, k));
        thread.write(sums[index], std::bit_cast<uint32_t>(sum));
      }
    });
  };
}

} // namespace

Step decodeWarpgroup(Statement &s) {
  if (s.name != "wgmma" || !s.take("sync") || !s.take("aligned")) return {};
  if (s.take("fence")) return [](Thread &) {};
  if (s.take("commit_group"))
    return [](Thread &thread) { thread.productGroups.push_back(std::exchange(thread.products, {})); };
  if (s.take("wait_group"))
    return [left = s[0].offset](Thread &thread) {
      for (; thread.productGroups.size() > left; thread.productGroups.pop_front())
        for (const Step &product : thread.productGroups.front()) product(thread);
    };
  return s.take("mma_async") ? decodeProduct(s) : Step();
}

} // namespace stand_in
