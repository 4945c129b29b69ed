// Instructions on floating-point numbers. They work in double precision and round once more, which gives the correctly
// rounded result for the narrower types. The approximate instructions are thus better here than on a GPU.
#include "cuda/stand_in/thread.h"

#include <bit>
#include <cmath>

namespace stand_in {
namespace {

double toReal(uint64_t value, unsigned bits) {
  if (bits == 16) return std::bit_cast<_Float16>(static_cast<uint16_t>(value));
  return bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(value)) : std::bit_cast<double>(value);
}

/// A GPU keeps neither the sign nor the payload of a narrow NaN.
template <class Number> uint64_t toBits(Number value, unsigned bits) {
  if (bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  if (std::isnan(value)) return (uint64_t{1} << (bits - 1)) - 1;
  return bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                    : std::bit_cast<uint16_t>(static_cast<_Float16>(static_cast<double>(value)));
}

/// What `.ftz` does to a source or a result.
double flushed(double value, unsigned bits) {
  return bits == 32 && std::fpclassify(static_cast<float>(value)) == FP_SUBNORMAL ? std::copysign(0, value) : value;
}

double smaller(double a, double b) { return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b); }

using RealOperation = double (*)(double, double, double);
#define OPERATION(name, ...)                                                                                           \
  {name, [](double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { return __VA_ARGS__; }}

/// Without `.rn`, ptxas could fuse an addition and a multiplication, so those forms are refused.
const std::map<std::string, RealOperation> realOperations{
    OPERATION("add.rn", a + b),
    OPERATION("sub.rn", a - b),
    OPERATION("mul.rn", (a * b)),
    OPERATION("fma.rn", std::fma(a, b, c)),
    OPERATION("div.rn", a / b),
    OPERATION("div.full", a / b),
    OPERATION("div.approx", a / b),
    OPERATION("rcp.rn", 1 / a),
    OPERATION("rcp.approx", 1 / a),
    OPERATION("sqrt.rn", std::sqrt(a)),
    OPERATION("sqrt.approx", std::sqrt(a)),
    OPERATION("rsqrt.approx", 1 / std::sqrt(a)),
    OPERATION("tanh.approx", std::tanh(a)),
    OPERATION("ex2.approx", std::exp2(a)),
    OPERATION("lg2.approx", std::log2(a)),
    OPERATION("sin.approx", std::sin(a)),
    OPERATION("cos.approx", std::cos(a)),
    OPERATION("neg", -a),
    OPERATION("abs", std::abs(a)),
    OPERATION("min", smaller(a, b)),
    OPERATION("max", -smaller(-a, -b)),
    OPERATION("min.NaN", std::isunordered(a, b) ? NAN : smaller(a, b)),
    OPERATION("max.NaN", std::isunordered(a, b) ? NAN : -smaller(-a, -b)),
    OPERATION("setp.eq", a == b),
    OPERATION("setp.ne", std::islessgreater(a, b)),
    OPERATION("setp.lt", a < b),
    OPERATION("setp.le", a <= b),
    OPERATION("setp.gt", a > b),
    OPERATION("setp.ge", a >= b),
    OPERATION("setp.equ", !std::islessgreater(a, b)),
    OPERATION("setp.neu", a != b),
    OPERATION("setp.ltu", !(a >= b)),
    OPERATION("setp.leu", !(a > b)),
    OPERATION("setp.gtu", !(a <= b)),
    OPERATION("setp.geu", !(a < b)),
    OPERATION("setp.nan", std::isunordered(a, b)),
    OPERATION("setp.num", !std::isunordered(a, b)),
};

#undef OPERATION

double singleFma(double a, double b, double c) {
  return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

uint64_t saturate(double value, Type from, Type to) {
  if (std::isnan(value)) return from.bits == 64 || to.bits == 64 ? to.extend(uint64_t{1} << (to.bits - 1)) : 0;
  __int128 end = __int128{1} << (to.bits - (to.kind == 's'));
  return std::clamp(static_cast<__int128>(std::clamp(value, -0x1p70, 0x1p70)), to.kind == 's' ? -end : 0, end - 1);
}

Step decodeConversion(Statement &s) {
  // Ties go away from zero, and the low bits are left to the tensor cores to drop.
  if (s.take("tf32") && s.take("rna"))
    return [to = s[0], from = s[1]](Thread &thread) {
      uint64_t bits = thread.read(from, {'b', 32});
      thread.write(to, std::isnan(toReal(bits, 32)) ? INT32_MAX : bits + 0x1000);
    };
  Type to = s.types.at(0), from = s.types.at(1);
  s.take("rn");
  bool flushes = s.take("ftz");
  size_t rounding = s.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  auto convert = [=](uint64_t source) {
    if (from.kind == 's') return toBits(static_cast<long double>(static_cast<int64_t>(source)), to.bits);
    if (from.kind == 'u') return toBits(static_cast<long double>(source), to.bits);
    double value = toReal(source, from.bits);
    if (flushes) value = flushed(flushed(value, from.bits), to.kind == 'f' ? to.bits : 0);
    value = std::array{std::rint(value), std::trunc(value), std::floor(value), std::ceil(value), value}[rounding];
    return to.kind == 'f' ? toBits(value, to.bits) : saturate(value, from, to);
  };
  return [=, result = s[0], first = s[1], second = s[2]](Thread &thread) {
    uint64_t value = convert(thread.read(first, from));
    thread.write(result, to.lanes == 1 ? value : value << to.bits | convert(thread.read(second, from)));
  };
}

Step decodeCopySign(const Statement &s) {
  return [sign = uint64_t{1} << (s.types[0].bits - 1), to = s[0], a = s[1], b = s[2]](Thread &thread) {
    thread.write(to, (thread.read(a) & sign) | (thread.read(b) & ~sign));
  };
}

} // namespace

Step decodeReal(Statement &s) {
  if (s.name == "cvt") return decodeConversion(s);
  if (s.name == "copysign") return decodeCopySign(s);
  Type type = s.types[0];
  bool flushes = s.take("ftz");
  std::string name = s.name;
  for (const std::string &modifier : std::exchange(s.modifiers, {})) name += "." + modifier;
  auto found = realOperations.find(name);
  if (found == realOperations.end()) return {};
  RealOperation operation = s.name == "fma" && type.bits == 32 ? singleFma : found->second;
  // With a second type, as in fma.rn.f32.f16, all sources but the addend have that one.
  unsigned aBits = s.types.back().bits, bBits = s.name == "fma" ? aBits : type.bits;
  return [=, compares = s.name == "setp", results = s.operands[0], a = s[1], b = s[2], c = s[3]](Thread &thread) {
    uint64_t packed = 0;
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
      auto source = [&](Operand operand, unsigned bits) {
        double value = toReal(thread.read(operand) >> lane * bits, bits);
        return flushes ? flushed(value, bits) : value;
      };
      double value = operation(source(a, aBits), source(b, bBits), source(c, type.bits));
      if (compares) thread.write(results.at(lane), value != 0);
      packed |= toBits(flushes ? flushed(value, type.bits) : value, type.bits) << lane * type.bits;
    }
    if (!compares) thread.write(results[0], packed);
  };
}

} // namespace stand_in
