// Facts about the scalar types, for files that are compiled once for each type. The numbers work in #if.
#pragma once

#include "builtin.h"

// Bits; digits, which are the bits of an integer less its sign, or of a significand; whether it is floating-point; the
// signed and unsigned integers of its size; and the type that its intermediate results are kept in.
// clang-format off
#define TRAITS_char    8,  7, 0, char,  uchar,  short
#define TRAITS_uchar   8,  8, 0, char,  uchar,  ushort
#define TRAITS_short  16, 15, 0, short, ushort, int
#define TRAITS_ushort 16, 16, 0, short, ushort, uint
#define TRAITS_int    32, 31, 0, int,   uint,   long
#define TRAITS_uint   32, 32, 0, int,   uint,   ulong
#define TRAITS_long   64, 63, 0, long,  ulong,  void
#define TRAITS_ulong  64, 64, 0, long,  ulong,  void
#define TRAITS_half   16, 11, 1, short, ushort, float
#define TRAITS_float  32, 24, 1, int,   uint,   float
#define TRAITS_double 64, 53, 1, long,  ulong,  double
// clang-format on

#define BITS(Type) TRAIT(PICK_0, JOIN(TRAITS_, Type))
#define DIGITS(Type) TRAIT(PICK_1, JOIN(TRAITS_, Type))
#define IS_REAL(Type) TRAIT(PICK_2, JOIN(TRAITS_, Type))
#define SIGNED(Type) TRAIT(PICK_3, JOIN(TRAITS_, Type))
#define UNSIGNED(Type) TRAIT(PICK_4, JOIN(TRAITS_, Type))
#define WORKING(Type) TRAIT(PICK_5, JOIN(TRAITS_, Type))

#define TRAIT(pick, ...) pick(__VA_ARGS__)
#define PICK_0(a, ...) a
#define PICK_1(a, b, ...) b
#define PICK_2(a, b, c, ...) c
#define PICK_3(a, b, c, d, ...) d
#define PICK_4(a, b, c, d, e, f) e
#define PICK_5(a, b, c, d, e, f) f

#define IS_SIGNED(Type) (DIGITS(Type) < BITS(Type))
#define GREATEST(Integer) ((Integer)(ULONG_MAX >> (64 - DIGITS(Integer))))
#define LEAST(Integer) ((Integer)~GREATEST(Integer))

/// The vector of TYPE with this size, or TYPE itself if the size is empty.
#define VECTOR(size) JOIN(TYPE, size)

#define REINTERPRET(Type, value) __builtin_astype((value), Type)
