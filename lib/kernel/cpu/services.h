// Calls into the driver. See lib/binary/service_abi.h.
#pragma once

#include "builtin.h"

typedef enum {
  CLOCK,
  DEFAULT_QUEUE,
  ENQUEUE,
  MAX_GROUP_SIZE,
  SUB_GROUP_SIZE,
  SUB_GROUP_COUNT,
  CREATE_USER_EVENT,
  RETAIN_EVENT,
  RELEASE_EVENT,
  IS_VALID_EVENT,
  SET_EVENT_STATUS,
  CAPTURE_TIMES
} Service;

/// `service` must be a constant.
ulong __weft_serve(Service service, ulong first, ulong second);
