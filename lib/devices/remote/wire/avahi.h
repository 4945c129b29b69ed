// Avahi's client library, which is opened at run time. It talks to the Avahi daemon, which does the multicast DNS.
#pragma once

#include "support/shared_library.h"

#include <avahi-client/lookup.h>
#include <avahi-client/publish.h>
#include <avahi-common/error.h>
#include <avahi-common/simple-watch.h>

#include <memory>

namespace weft::remote {

inline constexpr const char *serviceType = "_weft._tcp";
/// A server that listens on one address names it in a TXT record with this key.
inline constexpr const char *addressKey = "address";

/// Avahi's flags are enumerations, with no name for the empty set.
template <class Flags> inline constexpr auto noFlags = static_cast<Flags>(0);

#define WEFT_AVAHI_FUNCTIONS(X)                                                                                        \
  X(avahi_address_parse)                                                                                               \
  X(avahi_address_snprint)                                                                                             \
  X(avahi_client_errno)                                                                                                \
  X(avahi_client_free)                                                                                                 \
  X(avahi_client_get_host_name)                                                                                        \
  X(avahi_client_new)                                                                                                  \
  X(avahi_entry_group_add_service)                                                                                     \
  X(avahi_entry_group_commit)                                                                                          \
  X(avahi_entry_group_new)                                                                                             \
  X(avahi_entry_group_reset)                                                                                           \
  X(avahi_service_browser_new)                                                                                         \
  X(avahi_service_resolver_free)                                                                                       \
  X(avahi_service_resolver_new)                                                                                        \
  X(avahi_simple_poll_free)                                                                                            \
  X(avahi_simple_poll_get)                                                                                             \
  X(avahi_simple_poll_iterate)                                                                                         \
  X(avahi_simple_poll_new)                                                                                             \
  X(avahi_strerror)                                                                                                    \
  X(avahi_string_list_find)

struct Avahi {
  WEFT_AVAHI_FUNCTIONS(WEFT_DECLARE_FUNCTION)
};

/// Throws if the library is missing.
const Avahi &avahi();

/// A connection to the daemon, with all that was made from it. For one thread at a time.
class AvahiConnection {
public:
  /// Throws if there is no daemon. The callback may be null, and may run before this returns.
  explicit AvahiConnection(AvahiClientCallback changed = nullptr, void *state = nullptr);

  AvahiClient *client() const { return client_.get(); }
  /// Runs the callbacks that are due within that time, or without limit if it is negative. False if it cannot.
  bool poll(int milliseconds) const { return avahi().avahi_simple_poll_iterate(poll_.get(), milliseconds) == 0; }

private:
  const std::unique_ptr<AvahiSimplePoll, void (*)(AvahiSimplePoll *)> poll_;
  std::unique_ptr<AvahiClient, void (*)(AvahiClient *)> client_;
};

} // namespace weft::remote
