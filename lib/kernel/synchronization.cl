// Barriers and fences.
#include "builtin.h"

BUILTIN CONVERGENT void barrier(cl_mem_fence_flags) { __weft_barrier(); }

BUILTIN CONVERGENT void work_group_barrier(cl_mem_fence_flags) { __weft_barrier(); }

BUILTIN CONVERGENT void work_group_barrier(cl_mem_fence_flags, memory_scope scope) {
  bool beyondGroup = scope == memory_scope_device || scope == memory_scope_all_devices;
  if (beyondGroup) __atomic_thread_fence(memory_order_release);
  __weft_barrier();
  if (beyondGroup) __atomic_thread_fence(memory_order_acquire);
}

// Each work-item has finished its share of an asynchronous copy when the call returns, so waiting is meeting.
BUILTIN CONVERGENT void wait_group_events(int, private event_t *) { __weft_barrier(); }

BUILTIN CONVERGENT void wait_group_events(int, generic event_t *) { __weft_barrier(); }

// A fence over all memory and all devices serves for every narrower one.
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags, memory_order order, memory_scope) {
  __atomic_thread_fence(order);
}

BUILTIN void mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_acq_rel); }

BUILTIN void read_mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_acquire); }

BUILTIN void write_mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_release); }
