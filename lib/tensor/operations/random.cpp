// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw (2011). Number n of a sequence comes from the block with the counter
// n.
#include "tensor/engine/recording.h"
#include "tensor/operations/checks.h"

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::string_view philox = R"(
uint4 philox(ulong counter, ulong seed) {
  uint a = counter, b = counter >> 32, c = 0, d = 0, low = seed, high = seed >> 32;
  for (int i = 0; i < 10; i++, low += 0x9E3779B9u, high += 0xBB67AE85u) {
    uint next_a = mul_hi(0xCD9E8D57u, c) ^ b ^ low, next_c = mul_hi(0xD2511F53u, a) ^ d ^ high;
    b = 0xCD9E8D57u * c;
    d = 0xD2511F53u * a;
    a = next_a;
    c = next_c;
  }
  return (uint4)(a, b, c, d);
}
/* In [0, 1), with the given number of bits. */
#define UNIT(type, words, bits) ((type)(as_ulong(words) >> (64 - bits)) / (1UL << bits))
)";

/// Takes `count` numbers from the generator. Returns their offset and the seed, which in a graph each replay sets anew.
std::array<Operand, 2> reserve(const std::shared_ptr<Generator::State> &generator, int64_t count, Device device) {
  if (Recording *recording = currentRecording()) {
    const std::array places{empty({}, {DType::UInt64, device}), empty({}, {DType::UInt64, device})};
    recording->preparations.emplace_back([=] {
      const std::array<Operand, 2> values = reserve(generator, count, device);
      for (size_t index = 0; index < places.size(); ++index)
        places[index].copy_(valuesFor("replay", places[index], {}, values[index]));
    });
    return {places[0], places[1]};
  }
  return {std::exchange(generator->offset, generator->offset + count), generator->seed};
}

/// `formula` has {0} for the compute type, {1} and {2} for the significant bits of the dtype and of that type, and
/// `philox(x + y, z)` for its block.
Tensor draw(const char *name, std::string_view formula, const Shape &sizes, const Options &options,
            Generator *generator) {
  DType dtype = options.dtype.value_or(get_default_dtype());
  require<DTypeError>(is_floating_point(dtype), "{}: {} is not a floating-point type", name, dtype);
  Tensor index = positions(sizes, options.device ? *options.device : Device());
  EngineLock lock(engineMutex());
  const auto [offset, seed] =
      reserve((generator ? *generator : Generator::default_for(index.device())).state(), index.numel(), index.device());
  // No more bits than the dtype keeps, lest it round up to one.
  int bits = std::array{11, 8, 24, 53}[static_cast<int>(dtype) - static_cast<int>(DType::Float16)];
  return finish(apply(name,
                      fmt::format(fmt::runtime(formula), computeType(dtype), bits, dtype == DType::Float64 ? 53 : 24),
                      dtype, {{index, DType::UInt64}, {offset, DType::UInt64}, {seed, DType::UInt64}}, philox),
                options);
}

} // namespace

Generator &Generator::default_for(Device device) { return device.state().generator; }

Tensor rand(const Shape &sizes, const Options &options, Generator *generator) {
  return draw("rand", "UNIT({0}, philox(x + y, z).lo, {1})", sizes, options, generator);
}

/// By the method of Box and Muller.
Tensor randn(const Shape &sizes, const Options &options, Generator *generator) {
  return draw(
      "randn",
      "sqrt(-2 * log(1 - UNIT({0}, philox(x + y, z).lo, {2}))) * cospi(2 * UNIT({0}, philox(x + y, z).hi, {2}))", sizes,
      options, generator);
}

Tensor normal(const Operand &mean, const Operand &std, Generator *generator) {
  requireDefined("normal", mean, std);
  NoGradGuard guard;
  if (const auto *spread = std::get_if<Tensor>(&std.value)) {
    Tensor isBad = eq(ge(*spread, 0), false);
    refuseAny(isBad, isBad, {"normal: element {1} of the deviations is negative or NaN"}, Verdict::Later);
  } else {
    double deviation = std::get<Scalar>(std.value).to_double();
    require(deviation >= 0, "normal: the deviation {} is negative or NaN", deviation);
  }
  Tensor like = mean + std;
  return mean + std * randn(like.sizes(), like.options(), generator);
}

const Tensor &Tensor::uniform_(double from, double to, Generator *generator) const {
  requireDefined("uniform_", *this);
  require(from <= to, "uniform_: the range from {} to {} for {} is empty", from, to, *this);
  return copy_(scale(rand(sizes(), options(), generator), to - from, from));
}

const Tensor &Tensor::normal_(double mean, double std, Generator *generator) const {
  requireDefined("normal_", *this);
  require(std >= 0, "normal_: the deviation {} for {} is negative", std, *this);
  return copy_(scale(randn(sizes(), options(), generator), std, mean));
}

} // namespace weft::tensor
