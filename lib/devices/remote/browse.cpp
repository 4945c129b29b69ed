#include "devices/remote/browse.h"

#include "devices/remote/wire/avahi.h"
#include "devices/remote/wire/limits.h"

#include <net/if.h>

#include <set>

namespace weft::remote {
namespace {

/// The number in the announcement, if it has one. Otherwise the server listens on all its addresses.
AvahiAddress announcedAddress(AvahiStringList *records, const AvahiAddress &ofHost) {
  const AvahiStringList *record = avahi().avahi_string_list_find(records, addressKey);
  if (!record) return ofHost;
  const std::string pair(reinterpret_cast<const char *>(record->text), record->size);
  AvahiAddress address;
  return avahi().avahi_address_parse(pair.substr(pair.find('=') + 1).c_str(), AVAHI_PROTO_UNSPEC, &address) ? address
                                                                                                            : ofHost;
}

std::string hostAt(const AvahiAddress &address, AvahiIfIndex interface) {
  std::array<char, AVAHI_ADDRESS_STR_MAX> text{};
  std::array<char, IF_NAMESIZE> name{};
  const std::string host = avahi().avahi_address_snprint(text.data(), text.size(), &address);
  return host.starts_with("fe80:") && if_indextoname(interface, name.data()) ? host + "%" + name.data() : host;
}

/// A service is seen once for each interface and each version of IP.
struct Search {
  /// Avahi's callbacks cannot throw.
  static void guard(void *state, const auto &step) noexcept {
    auto &search = *static_cast<Search *>(state);
    try {
      step(search);
    } catch (const std::exception &) {
      search.isOver = true;
    }
  }

  static void sighted(AvahiServiceBrowser *, AvahiIfIndex interface, AvahiProtocol protocol, AvahiBrowserEvent event,
                      const char *name, const char *type, const char *domain, AvahiLookupResultFlags, void *state) {
    auto &search = *static_cast<Search *>(state);
    search.isOver |= event == AVAHI_BROWSER_ALL_FOR_NOW || event == AVAHI_BROWSER_FAILURE;
    if (event == AVAHI_BROWSER_NEW &&
        avahi().avahi_service_resolver_new(search.connection.client(), interface, protocol, name, type, domain,
                                           protocol, noFlags<AvahiLookupFlags>, resolved, state))
      guard(state, [&](Search &own) { own.names.insert(name); });
  }

  static void resolved(AvahiServiceResolver *resolver, AvahiIfIndex interface, AvahiProtocol, AvahiResolverEvent event,
                       const char *name, const char *, const char *, const char *, const AvahiAddress *ofHost,
                       uint16_t port, AvahiStringList *records, AvahiLookupResultFlags, void *state) {
    guard(state, [&](Search &search) {
      if (event != AVAHI_RESOLVER_FOUND) return;
      const AvahiAddress address = announcedAddress(records, *ofHost);
      // Each way of listening on all addresses includes IPv4.
      if (address.proto == AVAHI_PROTO_INET || !search.servers.contains(name))
        search.servers[name] = {hostAt(address, interface), port};
    });
    avahi().avahi_service_resolver_free(resolver);
  }

  bool isDone() const {
    return servers.size() >= limits::servers ||
           (isOver && std::ranges::all_of(names, [&](const std::string &name) { return servers.contains(name); }));
  }

  AvahiConnection connection;
  std::set<std::string> names;
  std::map<std::string, Address> servers; ///< By the names of their services.
  bool isOver = false;
};

} // namespace

std::vector<Address> browse() {
  using namespace std::chrono;
  Search search;
  AvahiClient *client = search.connection.client();
  if (!avahi().avahi_service_browser_new(client, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, serviceType, nullptr,
                                         noFlags<AvahiLookupFlags>, Search::sighted, &search))
    fail(CL_DEVICE_NOT_FOUND, "Avahi cannot search: {}", avahi().avahi_strerror(avahi().avahi_client_errno(client)));
  for (const auto end = steady_clock::now() + limits::searchTime; !search.isDone();) {
    const auto left = ceil<milliseconds>(end - steady_clock::now()).count();
    if (left <= 0 || !search.connection.poll(static_cast<int>(left))) break;
  }
  require(!search.servers.empty(), CL_DEVICE_NOT_FOUND, "no server announces itself; start one with weftd --announce");
  std::vector<Address> addresses;
  addresses.reserve(search.servers.size());
  for (const auto &[name, address] : search.servers) addresses.push_back(address);
  return addresses;
}

} // namespace weft::remote
