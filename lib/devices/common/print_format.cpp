#include "devices/common/print_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstring>

namespace weft {
namespace {

using abi::PrintArgument;
using Kind = PrintArgument::Kind;

// Bounds the memory that one conversion takes. C promises only 4095 characters.
constexpr unsigned widestField = 65535;

/// %[flags][width][.precision][vector][length]letter
struct Conversion {
  std::string layout;        ///< From the % to the precision, all of which mean what they do in C.
  unsigned elements = 1;     ///< Above 1 with a vector specifier.
  unsigned elementBytes = 0; ///< Zero without a length modifier.
  char letter = 0;
};

bool isAmong(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

bool skip(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Zero if there are no digits.
unsigned takeNumber(std::string_view &text) {
  unsigned value = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  text = {end, text.end()};
  return error == std::errc::result_out_of_range ? UINT32_MAX : value;
}

unsigned takeLength(std::string_view &text, bool isVector) {
  if (skip(text, "hh")) return 1;
  if (isVector && skip(text, "hl")) return 4;
  if (skip(text, "h")) return 2;
  if (!isVector && (skip(text, "z") || skip(text, "t"))) return sizeof(uint64_t);
  return skip(text, "l") ? 8 : 0;
}

/// `text` starts at the %.
std::optional<Conversion> takeConversion(std::string_view &text) {
  const char *start = text.begin();
  text.remove_prefix(std::min(text.find_first_not_of("-+ #0", 1), text.size()));
  if (takeNumber(text) > widestField || (skip(text, ".") && takeNumber(text) > widestField)) return std::nullopt;
  Conversion conversion{.layout = {start, text.begin()}};

  bool isVector = skip(text, "v");
  if (isVector) {
    conversion.elements = takeNumber(text);
    constexpr std::array sizes{2U, 3U, 4U, 8U, 16U};
    if (std::ranges::find(sizes, conversion.elements) == sizes.end()) return std::nullopt;
  }
  conversion.elementBytes = takeLength(text, isVector);
  if (text.empty()) return std::nullopt;
  conversion.letter = text.front();
  text.remove_prefix(1);
  if (isAmong(conversion.letter, "csp") && (isVector || conversion.elementBytes != 0)) return std::nullopt;
  return conversion;
}

bool fits(const Conversion &conversion, const PrintArgument &argument) {
  unsigned bytes = argument.elementBytes;
  if (argument.elements != conversion.elements) return false;
  if (conversion.elements > 1 && conversion.elementBytes != 0 && conversion.elementBytes != bytes) return false;
  switch (argument.kind) {
  case Kind::Integer: return isAmong(conversion.letter, "diouxXc") && std::has_single_bit(bytes) && bytes <= 8;
  case Kind::Float:
    return isAmong(conversion.letter, "fFeEgGaA") && conversion.elementBytes != 1 &&
           (bytes == 2 || bytes == 4 || bytes == 8);
  case Kind::Pointer: return isAmong(conversion.letter, "sp") && bytes == sizeof(void *);
  }
  return false;
}

template <class T> T element(const PrintArgument &argument, unsigned index) {
  T value{};
  std::memcpy(static_cast<void *>(&value), &argument.data[index * argument.elementBytes], argument.elementBytes);
  return value;
}

double floatElement(const PrintArgument &argument, unsigned index) {
  if (argument.elementBytes == 2) return cl_half_to_float(element<cl_half>(argument, index));
  return argument.elementBytes == 4 ? element<float>(argument, index) : element<double>(argument, index);
}

/// Cut to the type that the conversion names, then extended to 64 bits.
uint64_t integerElement(const Conversion &conversion, const PrintArgument &argument, unsigned index) {
  unsigned namedBytes = conversion.elementBytes;
  if (namedBytes == 0) namedBytes = conversion.elements > 1 ? argument.elementBytes : sizeof(int32_t);
  unsigned unusedBits = 64 - 8 * std::min<unsigned>(namedBytes, argument.elementBytes);
  uint64_t shifted = element<uint64_t>(argument, index) << unusedBits;
  return isAmong(conversion.letter, "di") ? static_cast<int64_t>(shifted) >> unusedBits : shifted >> unusedBits;
}

/// Puts this thread in the "C" locale, where the decimal point is a point.
class PlainLocale {
public:
  PlainLocale() = default;
  PlainLocale(const PlainLocale &) = delete;
  PlainLocale &operator=(const PlainLocale &) = delete;
  ~PlainLocale() { uselocale(previous_); }

private:
  static locale_t plain() {
    static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t previous_ = uselocale(plain());
};

template <class T> bool append(std::string &output, const std::string &format, T value) {
  int length = std::snprintf(nullptr, 0, format.c_str(), value);
  if (length < 0) return false;
  size_t start = output.size();
  output.resize(start + length);
  return std::snprintf(&output[start], length + 1, format.c_str(), value) == length;
}

bool appendElement(std::string &output, const Conversion &conversion, const PrintArgument &argument, unsigned index) {
  const auto &[layout, elements, elementBytes, letter] = conversion;
  if (argument.kind == Kind::Float) return append(output, layout + letter, floatElement(argument, index));
  if (argument.kind == Kind::Pointer) {
    const char *pointer = element<const char *>(argument, index);
    return (pointer || letter == 'p') && append(output, layout + letter, pointer);
  }
  uint64_t value = integerElement(conversion, argument, index);
  if (letter == 'c') return append(output, layout + letter, static_cast<int>(value));
  return append(output, layout + 'l' + letter, value);
}

bool appendArgument(std::string &output, const Conversion &conversion, const PrintArgument &argument) {
  for (unsigned index = 0; index < conversion.elements; ++index) {
    if (index > 0) output += ',';
    if (!appendElement(output, conversion, argument, index)) return false;
  }
  return true;
}

} // namespace

std::optional<std::string> formatPrint(const char *format, std::span<const PrintArgument> arguments,
                                       const FindString &findString) {
  if (!format) return std::nullopt;
  PlainLocale locale;
  std::string output;
  auto argument = arguments.begin();
  for (std::string_view text = format; !text.empty();) {
    if (skip(text, "%%")) {
      output += '%';
    } else if (text.front() != '%') {
      output += text.front();
      text.remove_prefix(1);
    } else {
      auto conversion = takeConversion(text);
      if (!conversion || argument == arguments.end() || !fits(*conversion, *argument)) return std::nullopt;
      PrintArgument value = *argument++;
      if (conversion->letter == 's' && findString) {
        const char *string = findString(element<uint64_t>(value, 0));
        std::memcpy(value.data.data(), static_cast<const void *>(&string), sizeof string);
      }
      if (!appendArgument(output, *conversion, value)) return std::nullopt;
    }
  }
  return output;
}

} // namespace weft
