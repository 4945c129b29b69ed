#include "weftd/announcement.h"

#include "devices/remote/wire/avahi.h"
#include "support/thread.h"

#include <thread>

namespace weftd {
namespace {

constexpr std::chrono::seconds retryInterval{2};

/// For the life of one connection to the daemon. Its callbacks only take notes.
class Announcement {
public:
  explicit Announcement(const Address &address) : address_(address) {}

  /// Throws when the daemon has gone, or refuses.
  [[noreturn]] void keep() {
    const Avahi &api = avahi();
    group_ = api.avahi_entry_group_new(connection_.client(), groupChanged, this);
    while (true) {
      if (!group_ || hasFailed_) check(std::min(api.avahi_client_errno(connection_.client()), int{AVAHI_ERR_FAILURE}));
      if (isRunning_ && std::exchange(isStale_, false)) publish();
      hasFailed_ |= !connection_.poll(-1);
    }
  }

private:
  static void check(int result) {
    require(result >= 0, CL_OUT_OF_RESOURCES, "Avahi says: {}", avahi().avahi_strerror(result));
  }

  /// The daemon stops running while it finds the host another name.
  static void daemonChanged(AvahiClient *, AvahiClientState state, void *self) {
    auto &own = *static_cast<Announcement *>(self);
    own.isRunning_ = state == AVAHI_CLIENT_S_RUNNING;
    own.isStale_ = true;
    own.hasFailed_ |= state == AVAHI_CLIENT_FAILURE;
  }

  static void groupChanged(AvahiEntryGroup *, AvahiEntryGroupState state, void *self) {
    auto &own = *static_cast<Announcement *>(self);
    own.hasFailed_ |= state == AVAHI_ENTRY_GROUP_FAILURE;
    if (state == AVAHI_ENTRY_GROUP_ESTABLISHED) log(Level::Info, "the server is announced");
    if (state != AVAHI_ENTRY_GROUP_COLLISION) return;
    own.isStale_ = true;
    ++own.collisions_;
  }

  void publish() {
    const Avahi &api = avahi();
    const char *host = api.avahi_client_get_host_name(connection_.client());
    std::string name = fmt::format("{:.40} {}", host ? host : "weftd", address_.port);
    if (collisions_) name += fmt::format(" #{}", collisions_ + 1);
    const std::string record = fmt::format("{}={}", addressKey, address_.host);
    check(api.avahi_entry_group_reset(group_));
    const int result = api.avahi_entry_group_add_service(
        group_, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, noFlags<AvahiPublishFlags>, name.c_str(), serviceType, nullptr,
        nullptr, address_.port, address_.host.empty() ? nullptr : record.c_str(), nullptr);
    // Another server of this host has the name. One of another host is reported to `groupChanged`.
    if (result == AVAHI_ERR_COLLISION) return ++collisions_, publish();
    check(result);
    check(api.avahi_entry_group_commit(group_));
  }

  const Address &address_;
  bool isRunning_ = false, isStale_ = true, hasFailed_ = false;
  unsigned collisions_ = 0;
  AvahiEntryGroup *group_ = nullptr; ///< It goes with the connection.
  const AvahiConnection connection_{daemonChanged, this};
};

} // namespace

void announce(const Address &address) {
  weft::startThread("weftd-announce", [address] {
    for (std::string logged;; std::this_thread::sleep_for(retryInterval)) try {
        Announcement(address).keep();
      } catch (const std::exception &error) {
        if (std::exchange(logged, error.what()) != error.what())
          log(Level::Warning, fmt::format("the server is not announced, so clients must name it: {}", error.what()));
      }
  });
}

} // namespace weftd
