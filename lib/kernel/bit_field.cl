// The functions of cl_khr_extended_bit_ops for TYPE.
#include "types.h"

#define Signed SIGNED(TYPE)
#define Unsigned UNSIGNED(TYPE)

FOLDED Unsigned lowBits(uint count) { return count ? GREATEST(Unsigned) >> (BITS(TYPE) - count) : 0; }

BUILTIN TYPE bitfield_insert(TYPE base, TYPE insert, uint offset, uint count) {
  Unsigned field = lowBits(count) << offset;
  return (base & ~field) | ((Unsigned)insert << offset & field);
}

BUILTIN Signed bitfield_extract_signed(TYPE base, uint offset, uint count) {
  return count ? (Signed)((Unsigned)base << (BITS(TYPE) - offset - count)) >> (BITS(TYPE) - count) : 0;
}

BUILTIN Unsigned bitfield_extract_unsigned(TYPE base, uint offset, uint count) {
  return (Unsigned)base >> offset & lowBits(count);
}

BUILTIN TYPE bit_reverse(TYPE x) { return __builtin_elementwise_bitreverse(x); }
SPREAD_1(TYPE, bit_reverse, TYPE)

#define INSERT_ELEMENT(element, ...) bitfield_insert(base.element, insert.element, offset, count)
#define INSERT(size, ...)                                                                                              \
  BUILTIN VECTOR(size) bitfield_insert(VECTOR(size) base, VECTOR(size) insert, uint offset, uint count) {              \
    return (VECTOR(size))(ELEMENTS(size, INSERT_ELEMENT));                                                             \
  }
EACH_VECTOR_SIZE(INSERT)

#define EXTRACT_ELEMENT(element, name) name(base.element, offset, count)
#define EXTRACT(size, Result, name)                                                                                    \
  BUILTIN JOIN(Result, size) name(VECTOR(size) base, uint offset, uint count) {                                        \
    return (JOIN(Result, size))(ELEMENTS(size, EXTRACT_ELEMENT, name));                                                \
  }
EACH_VECTOR_SIZE(EXTRACT, Signed, bitfield_extract_signed)
EACH_VECTOR_SIZE(EXTRACT, Unsigned, bitfield_extract_unsigned)
