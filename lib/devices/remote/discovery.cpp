#include "devices/remote/discovery.h"

#include "devices/remote/browse.h"
#include "devices/remote/device.h"
#include "devices/remote/entries.h"
#include "support/log.h"
#include "support/settings.h"

namespace weft::remote {
namespace {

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
  std::deque<Candidate> candidates;
  Key key{};
  for (std::string_view word : splitEntries(text(Setting::Remote))) try {
      key = readKey(keyPath());
      // An announcement proves nothing. The handshake tells which servers have the key.
      const auto [servers, device] = word == "auto" ? Entry{browse()} : parseEntry(word);
      for (const Address &server : servers)
        candidates.push_back({toText(server) + (device ? fmt::format("/{}", *device) : ""),
                              std::make_unique<Session>(server, key, device.value_or(0)), !device});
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
