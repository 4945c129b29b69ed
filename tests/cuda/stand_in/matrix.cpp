// `wmma` on 16 x 16 matrices. PTX does not say which elements a thread holds, so the stand-in deals them in an order
// that no correct code depends on.
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cstring>

namespace stand_in {
namespace {

constexpr unsigned side = 16, elements = side * side;

using Warp = std::span<Thread>;
/// Bits, in row-major order.
using Matrix = std::array<uint32_t, elements>;

struct Fragment {
  std::vector<Operand> registers;
  unsigned bits;

  /// Where the registers have room for two copies, both are filled.
  void write(Warp warp, const Matrix &matrix) const {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      for (unsigned index = 0; index < registers.size(); ++index) {
        uint32_t word = matrix[position(lane, index, 0)];
        warp[lane].write(registers[index], bits == 16 ? word | matrix[position(lane, index, 1)] << 16 : word);
      }
  }

  Matrix read(Warp warp) const {
    Matrix matrix{};
    for (unsigned lane = 0; lane < warpSize; ++lane)
      for (unsigned index = 0; index < registers.size(); ++index)
        for (unsigned part = 0; part < 32 / bits; ++part)
          matrix[position(lane, index, part)] =
              Type{'b', bits}.extend(warp[lane].read(registers[index]) >> part * bits);
    return matrix;
  }

  unsigned position(unsigned lane, unsigned index, unsigned part) const {
    return ((index * 32 / bits + part) * warpSize + lane) * 37 % elements;
  }
};

/// A matrix in shared memory.
struct Place {
  Operand address, stride;
  unsigned bytes; ///< Of an element.
  bool isRowMajor;

  template <class Visit> void forEachElement(Warp warp, Visit visit) const {
    const uint64_t start = warp[0].read(address), pitch = warp[0].read(stride, {'u', 32}) * bytes;
    for (const Thread &thread : warp)
      if (thread.read(address) != start || thread.read(stride, {'u', 32}) * bytes != pitch)
        fail(Result::IllegalInstruction, "the threads of a warp name different matrices");
    if (start % 32 || pitch % 16)
      fail(Result::MisalignedAddress, "a matrix at {:#x} with a pitch of {} is misaligned", start, pitch);
    for (uint64_t line = 0; line < side; ++line)
      for (uint64_t step = 0; step < side; ++step)
        visit(isRowMajor ? line * side + step : step * side + line,
              warp[0].reach(Space::Shared, start + line * pitch + step * bytes, bytes));
  }
};

Step together(Collective action) {
  return [action = std::move(action)](Thread &thread) {
    thread.wait({.kind = Meeting::Kind::Collective, .mask = ~0U, .action = &action});
  };
}

Step decodeTransfer(Statement &s, bool isLoad) {
  if (s.takeOneOf({"a", "b", "c", "d"}) > 3 || !s.take("shared") || s.operands.size() != 3) return {};
  const unsigned bits = s.take("bf16") ? 16 : s.types.at(0).bits;
  const Place place{s[isLoad], s[2], bits / 8, s.takeOneOf({"row", "col"}) == 0};
  return together([=, fragment = Fragment{s.operands.at(!isLoad), bits}](Warp warp) {
    if (isLoad) {
      Matrix matrix{};
      place.forEachElement(warp,
                           [&](size_t index, std::byte *bytes) { std::memcpy(&matrix[index], bytes, place.bytes); });
      return fragment.write(warp, matrix);
    }
    Matrix matrix = fragment.read(warp);
    place.forEachElement(warp,
                         [&](size_t index, std::byte *bytes) { std::memcpy(bytes, &matrix[index], place.bytes); });
  });
}

/// Only for the orders and the type of sums that Weft uses.
Step decodeMultiply(Statement &s) {
  const bool isBrain = s.take("bf16");
  if (s.modifiers != std::vector<std::string>{"col", "row"} || s.types.at(0).bits != 32 || s.types.at(1).bits != 32)
    return {};
  s.modifiers.clear();
  auto real = [=](uint32_t bits) -> float {
    return isBrain ? std::bit_cast<float>(bits << 16) : std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  };
  return together([real, operands = s.operands](Warp warp) {
    Matrix a = Fragment{operands.at(1), 16}.read(warp), b = Fragment{operands.at(2), 16}.read(warp);
    Matrix sums = Fragment{operands.at(3), 32}.read(warp);
    for (unsigned index = 0; index < elements; ++index) {
      auto sum = std::bit_cast<float>(sums[index]);
      for (unsigned k = 0; k < side; ++k) sum += real(a[index / side * side + k]) * real(b[k * side + index % side]);
      sums[index] = std::bit_cast<uint32_t>(sum);
    }
    Fragment{operands.at(0), 32}.write(warp, sums);
  });
}

} // namespace

Step decodeMatrix(Statement &s) {
  if (s.name != "wmma" || !s.take("sync") || !s.take("aligned") || !s.take("m16n16k16")) return {};
  if (s.take("mma")) return decodeMultiply(s);
  return s.take("load") ? decodeTransfer(s, true) : s.take("store") ? decodeTransfer(s, false) : Step();
}

} // namespace stand_in
