#include "tensor/engine/kernel_types.h"

namespace weft::tensor::detail {
namespace {

constexpr std::array<std::string_view, 15> memoryTypes{"uchar",  "uchar", "ushort", "uint",   "ulong",
                                                       "char",   "short", "int",    "long",   "half",
                                                       "ushort", "float", "double", "float2", "double2"};

constexpr std::string_view halfFunctions = R"(
float round_half(float x) { ushort bits; vstore_half(x, 0, (private half *)&bits); return vload_half(0, (private half *)&bits); }
)";

constexpr std::string_view bfloatFunctions = R"(
float round_bfloat(float x) {
  uint bits = as_uint(x);
  return as_float(isnan(x) ? 0x7fc00000u : (bits + 0x7fffu + (bits >> 16 & 1)) & 0xffff0000u);
}
)";

/// Division scales by the divisor's larger part, so that it does not overflow on the way.
constexpr std::string_view complexFunctions = R"(
{0}2 {0}2_mul({0}2 a, {0}2 b) {{ return ({0}2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }}
{0}2 {0}2_conj({0}2 a) {{ return ({0}2)(a.x, -a.y); }}
{0}2 {0}2_div({0}2 a, {0}2 b) {{
  {0} size = fmax(fabs(b.x), fabs(b.y));
  {0}2 unit = b / size;
  return size == 0 ? a / size : {0}2_mul(a / size, {0}2_conj(unit)) / (unit.x * unit.x + unit.y * unit.y);
}}
{0}2 {0}2_reciprocal({0}2 a) {{ return {0}2_div(({0}2)(1, 0), a); }}
{0}2 {0}2_exp({0}2 a) {{ return ({0}2)(exp(a.x) * cos(a.y), a.y == 0 ? a.y : exp(a.x) * sin(a.y)); }}
{0}2 {0}2_log({0}2 a) {{ return ({0}2)(log(hypot(a.x, a.y)), atan2(a.y, a.x)); }}
{0}2 {0}2_sin({0}2 a) {{ return ({0}2)(sin(a.x) * cosh(a.y), cos(a.x) * sinh(a.y)); }}
{0}2 {0}2_cos({0}2 a) {{ return ({0}2)(cos(a.x) * cosh(a.y), -sin(a.x) * sinh(a.y)); }}
{0}2 {0}2_tanh({0}2 a) {{ return {0}2_div(({0}2)(tanh(a.x), tan(a.y)), ({0}2)(1, tanh(a.x) * tan(a.y))); }}
{0}2 {0}2_sigmoid({0}2 a) {{ return {0}2_reciprocal({0}2_exp(-a) + ({0}2)(1, 0)); }}
{0}2 {0}2_sqrt({0}2 a) {{
  {0} large = sqrt(hypot(a.x, a.y) / 2 + fabs(a.x) / 2), small = large == 0 ? 0 : fabs(a.y) / (2 * large);
  return a.x >= 0 ? ({0}2)(large, copysign(small, a.y)) : ({0}2)(small, copysign(large, a.y));
}}
)";

} // namespace

std::string_view memoryType(DType dtype) { return memoryTypes[static_cast<size_t>(dtype)]; }

std::string_view bitsType(DType dtype) {
  return std::array{"uchar", "ushort", "uint", "ulong", "ulong2"}[std::countr_zero(element_size(dtype))];
}

std::string_view computeType(DType dtype) {
  return memoryType(is_floating_point(dtype) ? accumulatorType(dtype) : dtype);
}

DType realType(DType dtype) {
  return dtype == DType::Complex64 ? DType::Float32 : dtype == DType::Complex128 ? DType::Float64 : dtype;
}

DType accumulatorType(DType dtype) { return dtype < DType::Float16 ? DType::Int64 : std::max(dtype, DType::Float32); }

std::string narrow(std::string_view value, DType dtype) {
  if (dtype == DType::Bool) return fmt::format("(uchar)(({}) != 0)", value);
  if (dtype == DType::Float16) return fmt::format("round_half({})", value);
  if (dtype == DType::BFloat16) return fmt::format("round_bfloat({})", value);
  return fmt::format("({})({})", computeType(dtype), value);
}

std::string convert(std::string_view value, DType from, DType to) {
  if (from == to) return std::string(value);
  if (!is_complex(from)) {
    if (is_complex(to)) return fmt::format("({})({}, 0)", computeType(to), narrow(value, realType(to)));
    // By way of a signed type, a negative real wraps as it does on the host.
    bool wraps = is_floating_point(from) && to > DType::Bool && to < DType::UInt64;
    return narrow(wraps ? fmt::format("(long){}", value) : value, to);
  }
  if (is_complex(to)) return fmt::format("convert_{}({})", computeType(to), value);
  return to == DType::Bool ? narrow(fmt::format("{0}.x != 0 || {0}.y != 0", value), to)
                           : convert(fmt::format("{}.x", value), realType(from), to);
}

std::string load(std::string_view pointer, std::string_view index, DType dtype) {
  if (dtype == DType::Float16) return fmt::format("vload_half({}, {})", index, pointer);
  return fmt::format(fmt::runtime(dtype == DType::BFloat16 ? "as_float((uint){}[{}] << 16)" : "{}[{}]"), pointer,
                     index);
}

std::string store(std::string_view pointer, std::string_view index, std::string_view value, DType dtype) {
  if (dtype == DType::Float16) return fmt::format("vstore_half({}, {}, {});\n", value, index, pointer);
  return fmt::format(fmt::runtime(dtype == DType::BFloat16 ? "{}[{}] = as_uint({}) >> 16;\n" : "{}[{}] = {};\n"),
                     pointer, index, value);
}

void addScalar(Launch &launch, Scalar value, DType dtype) {
  if (dtype == DType::Bool) return launch.addValue<uint8_t>(value.to_complex() != 0.0);
  if (dtype == DType::Complex128) return launch.addValue(value.to_complex());
  if (dtype == DType::Complex64) return launch.addValue(std::complex<float>(value.to_complex()));
  if (dtype == DType::Float64) return launch.addValue(value.to_double());
  if (is_floating_point(dtype)) return launch.addValue(static_cast<float>(value.to_double()));
  launch.addValue(value.to_integer());
  std::get<Launch::Bytes>(launch.arguments.back()).resize(element_size(dtype));
}

std::string TypeSet::prelude(const DeviceState &device) const {
  std::string text;
  if (has(DType::Float64) || has(DType::Complex128)) {
    require<DTypeError>(device.offers("cl_khr_fp64"), "device {} has no float64", device.index);
    text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  }
  if (has(DType::Float16)) text += halfFunctions;
  if (has(DType::BFloat16)) text += bfloatFunctions;
  if (has(DType::Complex64)) text += fmt::format(complexFunctions, "float");
  if (has(DType::Complex128)) text += fmt::format(complexFunctions, "double");
  return text;
}

std::string arithmeticOn(DType dtype) {
  constexpr std::string_view real = R"(
#define T {0}
#define MUL(a, b) ((a) * (b))
#define DIV(a, b) ((a) / (b))
#define CONJ(a) (a)
#define REAL(a) (a)
#define MAGNITUDE(a) fabs(a)
#define ONE (T)1
)",
                             complex = R"(
#define T {0}
#define MUL {0}_mul
#define DIV {0}_div
#define CONJ {0}_conj
#define REAL(a) (a).x
#define MAGNITUDE(a) hypot((a).x, (a).y)
#define ONE (T)(1, 0)
)";
  return fmt::format(fmt::runtime(is_complex(dtype) ? complex : real), computeType(dtype));
}

} // namespace weft::tensor::detail
