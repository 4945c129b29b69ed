// `wmma` with 16 x 16 sums. PTX does not say which elements a thread holds, so the stand-in deals them in an order
// that no correct code depends on.
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cstring>

namespace stand_in {
namespace {

constexpr unsigned side = 16;

using Warp = std::span<Thread>;
/// Bits, in row-major order.
using Matrix = std::array<uint32_t, size_t{side} * side>;

struct Fragment {
  std::vector<Operand> registers;
  unsigned bits, elements;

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
  unsigned rows, columns;

  template <class Visit> void forEachElement(Warp warp, Visit visit) const {
    const uint64_t start = warp[0].read(address), pitch = warp[0].read(stride, {'u', 32}) * bytes;
    for (const Thread &thread : warp)
      if (thread.read(address) != start || thread.read(stride, {'u', 32}) * bytes != pitch)
        fail(Result::IllegalInstruction, "the threads of a warp name different matrices");
    if (start % 32 || pitch % 16)
      fail(Result::MisalignedAddress, "a matrix at {:#x} with a pitch of {} is misaligned", start, pitch);
    for (uint64_t row = 0; row < rows; ++row)
      for (uint64_t column = 0; column < columns; ++column) {
        const uint64_t offset = isRowMajor ? row * pitch + column * bytes : column * pitch + row * bytes;
        visit(row * columns + column, warp[0].reach(Space::Shared, start + offset, bytes));
      }
  }
};

Step together(Collective action) {
  return [action = std::move(action)](Thread &thread) {
    thread.wait({.kind = Meeting::Kind::Collective, .mask = ~0U, .action = &action});
  };
}

Step decodeTransfer(Statement &s, bool isLoad, unsigned depth) {
  const size_t which = s.takeOneOf({"a", "b", "c", "d"});
  if (which > 3 || !s.take("shared") || s.operands.size() != 3) return {};
  const unsigned bits = s.take("bf16") ? 16 : s.take("tf32") ? 32 : s.types.at(0).bits;
  const unsigned rows = which == 1 ? depth : side, columns = which == 0 ? depth : side;
  const Place place{s[isLoad], s[2], bits / 8, s.takeOneOf({"row", "col"}) == 0, rows, columns};
  return together([=, fragment = Fragment{s.operands.at(!isLoad), bits, rows * columns}](Warp warp) {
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

/// Only for the type of sums that Weft uses.
Step decodeMultiply(Statement &s, unsigned depth) {
  const bool isBrain = s.take("bf16"), isTf32 = s.take("tf32");
  auto isOrder = [](const std::string &word) { return word == "row" || word == "col"; };
  if (s.modifiers.size() != 2 || !std::ranges::all_of(s.modifiers, isOrder) || s.types.at(0).bits != 32 ||
      s.types.at(1).bits != 32)
    return {};
  s.modifiers.clear();
  auto real = [=](uint32_t bits) -> float {
    if (isTf32) return std::bit_cast<float>(bits & ~0x1FFFU);
    return narrowReal(static_cast<uint16_t>(bits), isBrain);
  };
  return together([real, depth, bits = isTf32 ? 32U : 16U, operands = s.operands](Warp warp) {
    Matrix a = Fragment{operands.at(1), bits, side * depth}.read(warp);
    Matrix b = Fragment{operands.at(2), bits, side * depth}.read(warp);
    Matrix sums = Fragment{operands.at(3), 32, side * side}.read(warp);
    for (unsigned index = 0; index < side * side; ++index) {
      auto sum = std::bit_cast<float>(sums[index]);
      for (unsigned k = 0; k < depth; ++k) sum += real(a[index / side * depth + k]) * real(b[k * side + index % side]);
      sums[index] = std::bit_cast<uint32_t>(sum);
    }
    Fragment{operands.at(0), 32, side * side}.write(warp, sums);
  });
}

} // namespace

Step decodeMatrix(Statement &s) {
  if (s.name != "wmma" || !s.take("sync") || !s.take("aligned")) return {};
  const unsigned depth = s.take("m16n16k16") ? 16 : s.take("m16n16k8") ? 8 : 0;
  if (!depth) return {};
  if (s.take("mma")) return decodeMultiply(s, depth);
  return s.take("load") ? decodeTransfer(s, true, depth) : s.take("store") ? decodeTransfer(s, false, depth) : Step();
}

} // namespace stand_in
