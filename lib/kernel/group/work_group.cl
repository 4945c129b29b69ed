// The work-group functions of TYPE. They use no sub-group primitive, which would tie the kernel's vectors to
// sub-groups. Each ends with a barrier, so that the next may overwrite the slots.
#include "group/operation.h"

#define ITEM ((uint)__weft_local_linear_id())

/// One for each work-item.
#define SLOTS ((global Partial *)__weft_group_exchange())

/// The work-items that share the first stage of a reduction: enough to fill a vector.
#define FOLDERS 16U

FOLDED CONVERGENT Partial readSlot(uint index) {
  __weft_barrier();
  Partial value = SLOTS[index];
  __weft_barrier();
  return value;
}

FOLDED CONVERGENT Partial reduce(Operation operation, Partial value) {
  uint items = groupSize();
  SLOTS[ITEM] = value;
  __weft_barrier();
  if (ITEM < FOLDERS) {
    Partial total = SLOTS[ITEM];
    for (uint row = FOLDERS; row < items; row += FOLDERS)
      if (items % FOLDERS == 0 || row + ITEM < items) total = apply(operation, total, SLOTS[row + ITEM]);
    SLOTS[ITEM] = total;
  }
  __weft_barrier();
  if (ITEM == 0) {
    Partial total = SLOTS[0];
    for (uint item = 1; item < __builtin_elementwise_min(items, FOLDERS); item++)
      total = apply(operation, total, SLOTS[item]);
    SLOTS[0] = total;
  }
  return readSlot(0);
}

/// One work-item does it all: sharing a scan would take gathers, which cost as much as this loop.
FOLDED CONVERGENT Partial scan(Operation operation, bool isInclusive, Partial value) {
  SLOTS[ITEM] = value;
  __weft_barrier();
  if (ITEM == 0) {
    Partial total = SLOTS[0];
    if (!isInclusive) SLOTS[0] = identity(operation);
    for (uint item = 1; item < (uint)groupSize(); item++) {
      Partial next = apply(operation, total, SLOTS[item]);
      SLOTS[item] = isInclusive ? next : total;
      total = next;
    }
  }
  return readSlot(ITEM);
}

#define ARITHMETIC(name, operation)                                                                                    \
  COLLECTIVE TYPE work_group_reduce_##name(TYPE value) { return reduce(operation, value); }                            \
  COLLECTIVE TYPE work_group_scan_inclusive_##name(TYPE value) { return scan(operation, true, value); }                \
  COLLECTIVE TYPE work_group_scan_exclusive_##name(TYPE value) { return scan(operation, false, value); }
ARITHMETIC(add, ADD)
ARITHMETIC(min, MIN)
ARITHMETIC(max, MAX)

// Only SPIR-V can ask for these, and for any function here with 8 or 16-bit integers.
ARITHMETIC(mul, MUL)
#if !IS_REAL(TYPE)
ARITHMETIC(and, AND)
ARITHMETIC(or, OR)
ARITHMETIC(xor, XOR)
#endif

// Not as a `Partial`: converting a half would change a signalling NaN.
COLLECTIVE TYPE work_group_broadcast(TYPE value, size_t x, size_t y, size_t z) {
  global TYPE *slot = (global TYPE *)__weft_group_exchange();
  if (ITEM == (uint)((z * __weft_local_size(1) + y) * __weft_local_size(0) + x)) *slot = value;
  __weft_barrier();
  value = *slot;
  __weft_barrier();
  return value;
}

COLLECTIVE TYPE work_group_broadcast(TYPE value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); }

COLLECTIVE TYPE work_group_broadcast(TYPE value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

#if BITS(TYPE) == 32 && IS_SIGNED(TYPE) && !IS_REAL(TYPE)
COLLECTIVE int work_group_any(int predicate) {
  if (ITEM == 0) SLOTS[0] = 0;
  __weft_barrier();
  if (predicate) SLOTS[0] = 1;
  return readSlot(0);
}

COLLECTIVE int work_group_all(int predicate) { return !work_group_any(!predicate); }

#define LOGICAL(name, operation)                                                                                       \
  COLLECTIVE int work_group_reduce_##name(int predicate) { return reduce(operation, predicate != 0); }                 \
  COLLECTIVE int work_group_scan_inclusive_##name(int predicate) { return scan(operation, true, predicate != 0); }     \
  COLLECTIVE int work_group_scan_exclusive_##name(int predicate) { return scan(operation, false, predicate != 0) & 1; }
LOGICAL(logical_and, AND)
LOGICAL(logical_or, OR)
LOGICAL(logical_xor, XOR)
#endif
