#pragma once

#include "binary/compiler_protocol.h"

namespace weft {

/// The extensions and optional features of OpenCL C that weftc has on every target.
Language kernelLanguage();

/// With what only the CPU has.
Language cpuLanguage();

/// A CPU offers it only where it is faster than widening the factors. Its function is right on any CPU.
inline constexpr const char *bfloatDotExtension = "cl_weft_bfloat16_dot";

/// Those that it also has for NVIDIA's GPUs.
inline constexpr const char *inlinePtxExtension = "cl_weft_inline_ptx",
                            *nvidiaOptionsExtension = "cl_nv_compiler_options";
inline constexpr const char *cudaLanguageExtensions[] = {inlinePtxExtension, nvidiaOptionsExtension,
                                                         "cl_nv_pragma_unroll"};

} // namespace weft
