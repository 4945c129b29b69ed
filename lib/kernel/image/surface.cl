// Only the CUDA driver gives an image a surface, and its compiler replaces these bodies.
#include "surface.h"

#define DEFINE(Texel)                                                                                                  \
  BUILTIN void __weft_write_surface(ulong, int4, Texel) {}
EACH_TEXEL(DEFINE)
