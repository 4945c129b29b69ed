#include "devices/remote/entries.h"

#include "devices/remote/wire/limits.h"

#include <charconv>

namespace weft::remote {
namespace {

template <class Number> Number numberIn(std::string_view digits) {
  Number value{};
  auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  require(error == std::errc() && end == digits.end(), CL_DEVICE_NOT_FOUND, "'{}' is not a number in range", digits);
  return value;
}

/// Takes the number behind the last `mark` off the text.
template <class Number> std::optional<Number> takeSuffix(std::string_view &text, char mark) {
  size_t at = text.rfind(mark);
  if (at == std::string_view::npos || text.ends_with(']')) return std::nullopt;
  return numberIn<Number>(std::exchange(text, text.substr(0, at)).substr(at + 1));
}

void requireFew(size_t hosts) {
  require(hosts <= limits::servers, CL_DEVICE_NOT_FOUND, "a list may have up to {} hosts", limits::servers);
}

/// What `01-04,07` stands for. Each number is as wide as the first of its range.
std::vector<std::string> numbersIn(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (std::string_view range : splitEntries(ranges)) {
    const std::string_view low = range.substr(0, range.find('-'));
    const uint64_t first = numberIn<uint32_t>(low), last = numberIn<uint32_t>(range.substr(range.find('-') + 1));
    require(first <= last, CL_DEVICE_NOT_FOUND, "the range {} runs backwards", range);
    requireFew(numbers.size() + last - first + 1);
    for (uint64_t number = first; number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, low.size()));
  }
  require(!numbers.empty(), CL_DEVICE_NOT_FOUND, "the brackets are empty");
  return numbers;
}

std::vector<std::string> hostsIn(std::string_view pattern) {
  std::vector<std::string> hosts{""};
  for (size_t open = 0; (open = pattern.find_first_of("[]")) != std::string_view::npos;) {
    const size_t close = pattern.find(']');
    require(open < close && close != std::string_view::npos, CL_DEVICE_NOT_FOUND, "a bracket has no partner");
    const std::vector<std::string> numbers = numbersIn(pattern.substr(open + 1, close - open - 1));
    requireFew(hosts.size() * numbers.size());
    for (const std::string &start : std::exchange(hosts, {}))
      for (const std::string &number : numbers)
        hosts.push_back(fmt::format("{}{}{}", start, pattern.substr(0, open), number));
    pattern.remove_prefix(close + 1);
  }
  for (std::string &host : hosts) host += pattern;
  return hosts;
}

} // namespace

std::vector<std::string_view> splitEntries(std::string_view list) {
  constexpr std::string_view separators = ", \t\r\n";
  std::vector<std::string_view> entries;
  bool isInBrackets = false;
  for (size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      isInBrackets = list[at] == '[' || (isInBrackets && list[at] != ']');
      if (isInBrackets || separators.find(list[at]) == std::string_view::npos) continue;
    }
    if (at > start) entries.push_back(list.substr(start, at - start));
    start = at + 1;
  }
  return entries;
}

Entry parseEntry(std::string_view text) {
  Entry entry{.device = takeSuffix<uint32_t>(text, '/')};
  const uint16_t port = takeSuffix<uint16_t>(text, ':').value_or(defaultPort);
  const bool isBracketed = text.starts_with('[') && text.ends_with(']') && text.find(']') + 1 == text.size();
  require(!text.empty() && (isBracketed || text.find(':') == std::string_view::npos), CL_DEVICE_NOT_FOUND,
          "write host:port/device, with an IPv6 address in brackets");
  for (std::string &host : isBracketed ? std::vector{std::string(text.substr(1, text.size() - 2))} : hostsIn(text))
    entry.servers.push_back({std::move(host), port});
  return entry;
}

} // namespace weft::remote
