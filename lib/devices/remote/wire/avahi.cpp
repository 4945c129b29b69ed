#include "devices/remote/wire/avahi.h"

#include "support/error.h"

namespace weft::remote {

const Avahi &avahi() {
  static const Avahi table = [] {
    const SharedLibrary library("libavahi-client.so.3", "Avahi's library");
    Avahi functions{};
    WEFT_AVAHI_FUNCTIONS(WEFT_FIND_FUNCTION)
    return functions;
  }();
  return table;
}

AvahiConnection::AvahiConnection(AvahiClientCallback changed, void *state)
    : poll_(avahi().avahi_simple_poll_new(), avahi().avahi_simple_poll_free),
      client_(nullptr, avahi().avahi_client_free) {
  if (!poll_) throw std::bad_alloc();
  int error = 0;
  client_.reset(avahi().avahi_client_new(avahi().avahi_simple_poll_get(poll_.get()), noFlags<AvahiClientFlags>, changed,
                                         state, &error));
  require(bool(client_), CL_DEVICE_NOT_FOUND, "cannot reach the Avahi daemon: {}", avahi().avahi_strerror(error));
}

} // namespace weft::remote
