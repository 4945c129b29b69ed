#pragma once

#include "../builtin.h"

#define EACH_TEXEL(define) define(uchar) define(ushort) define(uint) define(uint2) define(uint4)

/// Stores a texel in the GPU's own copy of a 3-D image.
#define DECLARE_SURFACE_WRITE(Texel) BUILTIN void __weft_write_surface(ulong surface, int4 position, Texel texel);
EACH_TEXEL(DECLARE_SURFACE_WRITE)
