// Barriers and fences.
#include "builtin.h"

COLLECTIVE void barrier(cl_mem_fence_flags) { __weft_barrier(); }

COLLECTIVE void work_group_barrier(cl_mem_fence_flags) { __weft_barrier(); }

COLLECTIVE void work_group_barrier(cl_mem_fence_flags, memory_scope scope) {
  if (reachesBeyondGroup(scope)) __atomic_thread_fence(memory_order_release);
  __weft_barrier();
  if (reachesBeyondGroup(scope)) __atomic_thread_fence(memory_order_acquire);
}

// Each work-item has finished its share of an asynchronous copy when the call returns, so waiting is meeting.
COLLECTIVE void wait_group_events(int, private event_t *) { __weft_barrier(); }

COLLECTIVE void wait_group_events(int, generic event_t *) { __weft_barrier(); }

// A fence over all memory and all devices serves for every narrower one.
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags, memory_order order, memory_scope) {
  __atomic_thread_fence(order);
}

BUILTIN void mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_acq_rel); }

BUILTIN void read_mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_acquire); }

BUILTIN void write_mem_fence(cl_mem_fence_flags) { __atomic_thread_fence(memory_order_release); }

BUILTIN cl_mem_fence_flags get_fence(generic void *pointer) {
  return to_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer) { return get_fence((generic void *)pointer); }
