// Commands on bare pointers.
#pragma once

#include "CL/api/handles.h"

namespace weft {

Work copyShared(const Queue &queue, void *target, const void *source, size_t size);
Work fillShared(const Queue &queue, void *pointer, const void *pattern, size_t patternSize, size_t size);

} // namespace weft
