#include "tensor/state.h"
#include "weft/strings.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>

namespace weft::tensor {

using namespace detail;

namespace {

/// ICU counts bytes in 32 bits, and a string may grow threefold.
constexpr size_t maxMappedBytes = INT32_MAX / 3;

/// In the root locale, so that the result does not depend on the user's language.
std::string mapCase(bool isUpper, const std::string &text) {
  const char *name = isUpper ? "upper" : "lower";
  require(text.size() <= maxMappedBytes, "{}: a string of {} bytes is over the limit of {}", name, text.size(),
          maxMappedBytes);
  std::string result;
  icu::StringByteSink sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  if (isUpper)
    icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, status);
  else
    icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  require(U_SUCCESS(status), "{}: case mapping failed with {}", name, u_errorName(status));
  return result;
}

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
  std::vector<std::string> strings = to_vector();
  for (std::string &text : strings) text = mapCase(isUpper, text);
  return {strings, sizes_, device()};
}

} // namespace weft::tensor
