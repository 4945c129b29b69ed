#include "tensor/operations/primitives.h"
#include "weft/strings.h"

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::string_view caseTables =
#include "case_tables.inc"
    ;

/// A work-item takes a string. It runs twice: to count the result's bytes, and to write them.
constexpr std::string_view caseKernel = R"(
uint mapped(uint point) {
  if (point < 0x80) return point - (UPPER ? 'a' : 'A') < 26 ? point ^ 0x20 : point;
  int first = 0;
  for (int left = sizeof pairs / sizeof pairs[0]; left > 1; left -= left / 2)
    first += pairs[first + left / 2][0] <= point ? left / 2 : 0;
  return pairs[first][0] == point ? pairs[first][1] : point;
}

int lengthOf(uint point) { return 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000); }

// Zero unless the bytes start with a code point in its shortest form. Surrogates and values beyond Unicode pass, since
// they have no other case.
int decode(global const uchar *bytes, long left, uint *point) {
  int ones = clz((uchar)~bytes[0]), length = max(ones, 1);
  if (ones == 1 || ones > 4 || length > left) return 0;
  *point = bytes[0] & 0x7f >> ones;
  for (int at = 1; at < length; at++) {
    if (bytes[at] >> 6 != 2) return 0;
    *point = *point << 6 | (bytes[at] & 0x3f);
  }
  return lengthOf(*point) == length ? length : 0;
}

kernel void run(global const long *offsets, global const uchar *bytes, global long *places, global uchar *result) {
  const size_t string = get_global_id(0);
  long place = WRITES ? places[string] : 0;
  for (long at = offsets[string], end = offsets[string + 1]; at < end;) {
    uint point = 0;
    int taken = decode(bytes + at, end - at, &point);
    point = taken ? mapped(point) : bytes[at];
    int length = taken ? lengthOf(point) : 1;
    for (int part = 0; WRITES && part < length; part++) {
      uint bits = point >> 6 * (length - 1 - part);
      result[place + part] = length == 1 ? point : part ? 0x80 | (bits & 0x3f) : 0xff00 >> length | bits;
    }
    place += length;
    at += max(taken, 1);
  }
  if (!WRITES) places[string] = place;
})";

} // namespace

StringTensor::StringTensor(const std::vector<std::string> &strings, const Shape &sizes, Device device) : sizes_(sizes) {
  require(std::ssize(strings) == countOf(sizes), "StringTensor: {} strings do not fill {}", strings.size(), sizes);
  std::vector<int64_t> offsets{0};
  std::string all;
  for (const std::string &string : strings) offsets.push_back(std::ssize(all += string));
  offsets_ = from_vector(offsets, {std::ssize(offsets)}, {.device = device});
  bytes_ = from_bytes(std::as_bytes(std::span(all)), DType::UInt8, {std::ssize(all)}, {.device = device});
}

StringTensor StringTensor::empty(const Shape &sizes, Device device) {
  return {sizes, zeros({countOf(sizes) + 1}, {DType::Int64, device}), zeros({0}, {DType::UInt8, device})};
}

std::vector<std::string> StringTensor::to_vector() const {
  std::vector<int64_t> offsets = offsets_.to_vector<int64_t>();
  std::vector<uint8_t> bytes = bytes_.to_vector<uint8_t>();
  std::vector<std::string> strings(numel());
  for (size_t index = 0; index < strings.size(); ++index)
    strings[index].assign(bytes.begin() + offsets[index], bytes.begin() + offsets[index + 1]);
  return strings;
}

StringTensor StringTensor::reshape(const Shape &sizes) const {
  return {offsets_.narrow(0, 0, numel()).view(sizes).sizes(), offsets_, bytes_};
}

StringTensor StringTensor::withCase(bool isUpper, Encoding encoding) const {
  if (encoding == Encoding::Ascii)
    return {sizes_, offsets_,
            apply("case", "(uchar)(x - y) < 26 ? x ^ 0x20 : x", DType::UInt8,
                  {{bytes_, DType::UInt8}, {isUpper ? 'a' : 'A', DType::UInt8}})};
  auto run = [&](bool writes, const Tensor &places, const Tensor &result) {
    runWritten({std::string(caseTables).append(caseKernel), {}, {{"UPPER", {isUpper}}, {"WRITES", {writes}}}},
               {numel()}, {offsets_, bytes_, places, result});
  };
  Tensor lengths = offsets_.new_empty({numel()});
  run(false, lengths, bytes_.new_empty({0}));
  Tensor offsets = prefixSums(lengths, DType::Int64), bytes = bytes_.new_empty({offsets[-1].item<int64_t>()});
  run(true, offsets, bytes);
  return {sizes_, offsets, bytes};
}

} // namespace weft::tensor
