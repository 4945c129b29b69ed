// Instructions on integers, bits and predicates.
#include "cuda/stand_in/thread.h"

#include <bit>

namespace stand_in {
namespace {

/// Holds every operand, signed or not.
using Wide = __int128;

/// The sources as the instruction's type has them. Counts and positions are unsigned whatever that type.
class Sources {
public:
  Sources(const Thread &thread, const std::array<Operand, 4> &operands, Type type)
      : bits(type.bits), isSigned(type.kind == 's'), thread_(thread), operands_(operands), type_(type) {}

  Wide operator[](size_t index) const {
    uint64_t value = thread_.read(operands_[index], type_);
    return isSigned ? Wide{static_cast<int64_t>(value)} : Wide{value};
  }
  uint64_t raw(size_t index) const { return thread_.read(operands_[index]); }
  uint32_t count(size_t index) const { return raw(index); }
  /// The first two, side by side.
  uint64_t pair() const { return raw(1) << 32 | count(0); }
  Wide product() const { return static_cast<Wide>(static_cast<unsigned __int128>((*this)[0]) * (*this)[1]); }

  const unsigned bits;
  const bool isSigned;

private:
  const Thread &thread_;
  const std::array<Operand, 4> &operands_;
  const Type type_;
};

Wide extractField(const Sources &s) {
  unsigned position = std::min(s.count(1) & 0xFF, s.bits), length = std::min(s.count(2) & 0xFF, s.bits);
  return length ? Type{s.isSigned ? 's' : 'u', length}.extend(s[0] >> position) : 0;
}

Wide insertField(const Sources &s) {
  unsigned position = std::min(s.count(2) & 0xFF, s.bits), length = std::min(s.count(3) & 0xFF, s.bits);
  uint64_t mask = static_cast<uint64_t>((Wide{1} << length) - 1) * static_cast<uint64_t>(Wide{1} << position);
  return (s.raw(1) & ~mask) | (position < 64 ? s.raw(0) << position & mask : 0);
}

Wide permuteBytes(const Sources &s) {
  uint32_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    unsigned selector = s.count(2) >> 4 * index, byte = s.pair() >> 8 * (selector & 7) & 0xFF;
    result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * index;
  }
  return result;
}

Wide reverseBits(const Sources &s) { return __builtin_bitreverse64(s.raw(0)) >> (64 - s.bits); }

Wide extendField(const Sources &s) {
  unsigned length = std::min(s.count(1), 32U);
  return length ? Type{s.isSigned ? 's' : 'u', length}.extend(s.raw(0)) : 0;
}

using Operation = Wide (*)(const Sources &);
#define OPERATION(name, ...) {name, [](const Sources &s) -> Wide { return __VA_ARGS__; }}

const std::map<std::string, Operation> operations{
    OPERATION("add", s[0] + s[1]),
    OPERATION("sub", s[0] - s[1]),
    OPERATION("neg", -s[0]),
    OPERATION("abs", std::max(s[0], -s[0])),
    OPERATION("min", std::min(s[0], s[1])),
    OPERATION("max", std::max(s[0], s[1])),
    OPERATION("mul.lo", s.product()),
    OPERATION("mul.wide", s.product()),
    OPERATION("mul.hi", s.product() >> s.bits),
    OPERATION("mad.lo", s.raw(0) * s.raw(1) + s.raw(2)),
    OPERATION("mad.wide", s.product() + s.raw(2)),
    OPERATION("div", s[1] ? s[0] / s[1] : -1),
    OPERATION("rem", s[1] ? s[0] % s[1] : -1),
    OPERATION("and", s[0] & s[1]),
    OPERATION("or", s[0] | s[1]),
    OPERATION("xor", s[0] ^ s[1]),
    OPERATION("not", ~s[0]),
    OPERATION("shl", s.count(1) < s.bits ? s.raw(0) << s.count(1) : 0),
    OPERATION("shr", s[0] >> std::min(s.count(1), s.bits)),
    OPERATION("shf.l.wrap", s.pair() << s.count(2) % 32 >> 32),
    OPERATION("shf.r.wrap", s.pair() >> s.count(2) % 32),
    OPERATION("shf.l.clamp", s.pair() << std::min(s.count(2), 32U) >> 32),
    OPERATION("shf.r.clamp", s.pair() >> std::min(s.count(2), 32U)),
    OPERATION("popc", std::popcount(static_cast<uint64_t>(s[0]))),
    OPERATION("clz", s.bits - std::bit_width(static_cast<uint64_t>(s[0]))),
    OPERATION("setp.eq", s[0] == s[1]),
    OPERATION("setp.ne", s[0] != s[1]),
    OPERATION("setp.lt", s[0] < s[1]),
    OPERATION("setp.le", s[0] <= s[1]),
    OPERATION("setp.gt", s[0] > s[1]),
    OPERATION("setp.ge", s[0] >= s[1]),
    {"bfe", extractField},
    {"bfi", insertField},
    {"brev", reverseBits},
    {"prmt", permuteBytes},
    {"szext.clamp", extendField},
};

#undef OPERATION

Step decodeDotProduct(const Statement &s) {
  return [first = Type{s.types.at(0).kind, 8}, second = Type{s.types.at(1).kind, 8}, to = s[0], a = s[1], b = s[2],
          c = s[3]](Thread &thread) {
    uint64_t sum = thread.read(c);
    for (unsigned shift = 0; shift < 32; shift += 8)
      sum += first.extend(thread.read(a) >> shift) * second.extend(thread.read(b) >> shift);
    thread.write(to, sum);
  };
}

} // namespace

Step decodeInteger(Statement &s) {
  Type type = s.types.back();
  if (s.name == "dp4a") return decodeDotProduct(s);
  if (s.name == "cvt")
    return [=, resultType = s.types[0], to = s[0], from = s[1]](Thread &thread) {
      thread.write(to, resultType.extend(thread.read(from, type)));
    };
  std::string name = s.name;
  for (const std::string &modifier : std::exchange(s.modifiers, {})) name += "." + modifier;
  auto found = operations.find(name);
  if (found == operations.end()) return {};
  return [type, operation = found->second, to = s[0], from = std::array{s[1], s[2], s[3], s[4]}](Thread &thread) {
    uint64_t result = operation({thread, from, type});
    if (type.lanes == 2) {
      auto high = [&](size_t index) { return Operand{.offset = thread.read(from[index]) >> type.bits}; };
      std::array<Operand, 4> highs{high(0), high(1)};
      result = Type{'u', type.bits}.extend(result) | static_cast<uint64_t>(operation({thread, highs, type}))
                                                         << type.bits;
    }
    thread.write(to, result);
  };
}

} // namespace stand_in
