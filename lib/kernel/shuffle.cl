// shuffle and shuffle2 of TYPE. With a constant mask, all that is left after inlining is a choice of elements.
#include "types.h"

#define FROM_ONE(element, from) x[mask.element % from]
#define FROM_TWO(element, from) either((mask.element) & (from), x[mask.element % from], y[mask.element % from])

FOLDED TYPE either(bool isSecond, TYPE first, TYPE second) { return isSecond ? second : first; }

#define SHUFFLE(from, to)                                                                                              \
  BUILTIN VECTOR(to) shuffle(VECTOR(from) x, JOIN(UNSIGNED(TYPE), to) mask) {                                          \
    return (VECTOR(to))(ELEMENTS(to, FROM_ONE, from));                                                                 \
  }                                                                                                                    \
  BUILTIN VECTOR(to) shuffle2(VECTOR(from) x, VECTOR(from) y, JOIN(UNSIGNED(TYPE), to) mask) {                         \
    return (VECTOR(to))(ELEMENTS(to, FROM_TWO, from));                                                                 \
  }
#define SHUFFLES(from) SHUFFLE(from, 2) SHUFFLE(from, 4) SHUFFLE(from, 8) SHUFFLE(from, 16)

SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)
