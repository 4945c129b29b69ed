find_package(OpenSSL 3 REQUIRED)
find_path(WEFT_ASIO_INCLUDE asio.hpp REQUIRED)
# Only the headers of these are needed to build.
find_path(WEFT_AVAHI_INCLUDE avahi-client/client.h REQUIRED)
find_path(WEFT_FABRIC_INCLUDE rdma/fabric.h REQUIRED)

# What the remote driver and weftd share.
add_library(weft-wire STATIC
  avahi.cpp bypass.cpp connection.cpp dial.cpp fabric.cpp frames.cpp handshake.cpp key.cpp link.cpp loop.cpp protocol.cpp tls.cpp)
target_include_directories(weft-wire SYSTEM PUBLIC ${WEFT_ASIO_INCLUDE} ${WEFT_AVAHI_INCLUDE} PRIVATE ${WEFT_FABRIC_INCLUDE})
# Asio 1.22 does not know that Clang has standard coroutines.
target_compile_definitions(weft-wire PUBLIC ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)
target_link_libraries(weft-wire PUBLIC weft-binary OpenSSL::SSL)
target_precompile_headers(weft-wire REUSE_FROM weft-support)
