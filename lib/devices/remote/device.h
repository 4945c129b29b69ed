#pragma once

#include "devices/remote/session.h"

namespace weft::remote {

std::unique_ptr<driver::Device> createDevice(std::unique_ptr<Session> session, driver::Capabilities served);

} // namespace weft::remote
