#include "support/current_error.h"

namespace weft {
namespace {

// Made ahead of need and never destroyed; copying an exception does not allocate.
const Error &outOfMemory = *new Error(CL_OUT_OF_HOST_MEMORY, "the host is out of memory");

} // namespace

Error currentError() noexcept {
  try {
    throw;
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return outOfMemory;
  } catch (const std::exception &error) {
    return {CL_OUT_OF_RESOURCES, error.what()};
  }
}

} // namespace weft
