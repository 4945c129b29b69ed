#include "devices/remote/discovery.h"

#include "devices/remote/device.h"
#include "support/log.h"
#include "support/settings.h"

#include <charconv>
#include <sstream>

namespace weft::remote {
namespace {

/// `host:port/device`, of which only the host is needed.
struct Entry {
  Address server;
  std::optional<uint32_t> device;
};

/// Takes the number behind the last `mark` off the text.
template <class Number> std::optional<Number> takeSuffix(std::string_view &text, char mark) {
  size_t at = text.rfind(mark);
  if (at == std::string_view::npos || text.ends_with(']')) return std::nullopt;
  Number value{};
  auto [end, error] = std::from_chars(text.begin() + at + 1, text.end(), value);
  require(error == std::errc() && end == text.end(), CL_DEVICE_NOT_FOUND, "'{}' is not a number in range",
          text.substr(at + 1));
  text = text.substr(0, at);
  return value;
}

Entry parse(std::string_view text) {
  std::optional<uint32_t> device = takeSuffix<uint32_t>(text, '/');
  uint16_t port = takeSuffix<uint16_t>(text, ':').value_or(defaultPort);
  bool isBracketed = text.starts_with('[') && text.ends_with(']');
  require(!text.empty() && (isBracketed || text.find(':') == std::string_view::npos), CL_DEVICE_NOT_FOUND,
          "write host:port/device, with an IPv6 address in brackets");
  return {{std::string(isBracketed ? text.substr(1, text.size() - 2) : text), port}, device};
}

/// A device that is on its way. They all connect at once, so that absent servers cost their time limit only once.
struct Candidate {
  std::string name;
  std::unique_ptr<Session> session;
  bool wantsOthers = false;
};

void explain(std::string_view name, const std::exception &error) {
  log(fmt::format("no remote device at {}: {}", name, error.what()));
}

} // namespace

void discover(driver::Devices &found) {
  std::string entries(text(Setting::Remote));
  std::ranges::replace(entries, ',', ' ');
  std::istringstream words(entries);
  std::deque<Candidate> candidates;
  Key key{};
  for (std::string word; words >> word;) try {
      auto [server, device] = parse(word);
      key = readKey(keyPath());
      candidates.push_back({word, std::make_unique<Session>(server, key, device.value_or(0)), !device});
    } catch (const std::exception &error) {
      explain(word, error);
    }

  while (!candidates.empty()) {
    auto [name, session, wantsOthers] = std::move(candidates.front());
    candidates.pop_front();
    try {
      Description description = session->describe();
      for (uint32_t count = wantsOthers ? description.deviceCount : 0; count > 1; --count)
        candidates.push_front(
            {fmt::format("{}/{}", name, count - 1), std::make_unique<Session>(session->server(), key, count - 1)});
      found.push_back(createDevice(std::move(session), std::move(description.capabilities)));
    } catch (const std::exception &error) {
      explain(name, error);
    }
  }
}

} // namespace weft::remote
