// What the sub-group functions share. A lane is a sub-group local id, and a set of lanes is a `uint` with a bit for
// each. The active lanes are those that make a call together.
#pragma once

#include "types.h"

#define WIDTH __weft_sub_group_width()
#define LANE __weft_sub_group_local_id()

/// `count` is from 1 to 32.
FOLDED uint firstLanes(uint count) { return UINT_MAX >> (32 - count); }

FOLDED CONVERGENT uint activeLanes(void) { return __weft_ballot(true); }

FOLDED uint lowestLane(uint lanes) { return __builtin_ctzg(lanes, 32); }
FOLDED uint highestLane(uint lanes) { return 31 - __builtin_clzg(lanes, 32); }

/// Defines fromLane(value, lane), which is `__weft_shuffle` for any scalar type.
#define FROM_LANE(Type)                                                                                                \
  FOLDED CONVERGENT Type fromLane(Type value, uint lane) {                                                             \
    UNSIGNED(Type) bits = REINTERPRET(UNSIGNED(Type), value);                                                          \
    bits = BITS(Type) == 64 ? __weft_shuffle_long(bits, lane) : __weft_shuffle(bits, lane);                            \
    return REINTERPRET(Type, bits);                                                                                    \
  }

/// Extends fromLane to the vectors of a type.
#define FROM_LANE_FOR_VECTORS(Type) EACH_VECTOR_SIZE(FROM_LANE_AT, Type)
#define ELEMENT_FROM_LANE(element, ...) fromLane(value.element, lane)
#define FROM_LANE_AT(size, Type)                                                                                       \
  FOLDED CONVERGENT JOIN(Type, size) fromLane(JOIN(Type, size) value, uint lane) {                                     \
    return (JOIN(Type, size))(ELEMENTS(size, ELEMENT_FROM_LANE));                                                      \
  }
