#pragma once

#include "binary/compiler_protocol.h"

namespace weft {

/// The extensions and optional features of OpenCL C that weftc has on every target.
Language kernelLanguage();

} // namespace weft
