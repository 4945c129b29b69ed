// Device-side enqueue. The names with two underscores are those that Clang calls. In place of a block's kernel, the
// front end passes them its index.
#include "services.h"

BUILTIN PURE ulong __weft_bits(queue_t queue);
BUILTIN PURE ulong __weft_bits(clk_event_t event);
PURE queue_t __weft_opaque_queue(ulong bits);
PURE clk_event_t __weft_opaque_event(ulong bits);

typedef struct {
  ulong queue, index;
  const ndrange_t *range;
  const void *block;
  const size_t *localBytes;
  const clk_event_t *waits;
  clk_event_t *event;
  ulong waitCount;
} EnqueueCall;

FOLDED int enqueue(queue_t queue, const ndrange_t *range, uint waitCount, const clk_event_t *waits, clk_event_t *event,
                   void *index, void *block, const size_t *localBytes) {
  const EnqueueCall call = {__weft_bits(queue), (ulong)index, range, block, localBytes, waits, event, waitCount};
  return __weft_serve(ENQUEUE, (ulong)&call, 0);
}

// A child starts when its parent has ended, which satisfies each of the flags.
#define TO_QUEUE queue_t queue, int, private const ndrange_t *range
#define AFTER_EVENTS uint waitCount, const clk_event_t *waits, clk_event_t *event

int __enqueue_kernel_basic(TO_QUEUE, void *index, void *block) {
  return enqueue(queue, range, 0, 0, 0, index, block, 0);
}

int __enqueue_kernel_basic_events(TO_QUEUE, AFTER_EVENTS, void *index, void *block) {
  return enqueue(queue, range, waitCount, waits, event, index, block, 0);
}

int __enqueue_kernel_varargs(TO_QUEUE, void *index, void *block, uint, private const size_t *localBytes) {
  return enqueue(queue, range, 0, 0, 0, index, block, localBytes);
}

int __enqueue_kernel_events_varargs(TO_QUEUE, AFTER_EVENTS, void *index, void *block, uint,
                                    private const size_t *localBytes) {
  return enqueue(queue, range, waitCount, waits, event, index, block, localBytes);
}

BUILTIN int enqueue_marker(queue_t queue, AFTER_EVENTS) { return enqueue(queue, 0, waitCount, waits, event, 0, 0, 0); }

BUILTIN queue_t get_default_queue(void) { return __weft_opaque_queue(__weft_serve(DEFAULT_QUEUE, 0, 0)); }

uint __get_kernel_work_group_size_impl(void *index, void *) { return __weft_serve(MAX_GROUP_SIZE, (ulong)index, 0); }

uint __get_kernel_preferred_work_group_size_multiple_impl(void *index, void *) {
  return __weft_serve(SUB_GROUP_SIZE, (ulong)index, 0);
}

uint __get_kernel_max_sub_group_size_for_ndrange_impl(private const ndrange_t *, void *index, void *) {
  return __weft_serve(SUB_GROUP_SIZE, (ulong)index, 0);
}

uint __get_kernel_sub_group_count_for_ndrange_impl(private const ndrange_t *range, void *index, void *) {
  return __weft_serve(SUB_GROUP_COUNT, (ulong)index, (ulong)(const ndrange_t *)range);
}

BUILTIN clk_event_t create_user_event(void) { return __weft_opaque_event(__weft_serve(CREATE_USER_EVENT, 0, 0)); }
BUILTIN void retain_event(clk_event_t event) { __weft_serve(RETAIN_EVENT, __weft_bits(event), 0); }
BUILTIN void release_event(clk_event_t event) { __weft_serve(RELEASE_EVENT, __weft_bits(event), 0); }
BUILTIN bool is_valid_event(clk_event_t event) { return __weft_serve(IS_VALID_EVENT, __weft_bits(event), 0); }

BUILTIN void set_user_event_status(clk_event_t event, int status) {
  __weft_serve(SET_EVENT_STATUS, __weft_bits(event), status);
}

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *value) {
  if (name == CLK_PROFILING_COMMAND_EXEC_TIME) __weft_serve(CAPTURE_TIMES, __weft_bits(event), (ulong)value);
}

/// `offset` and `group` may be null.
FOLDED ndrange_t rangeOf(uint dimensions, private const size_t *offset, private const size_t *size,
                         private const size_t *group) {
  ndrange_t range = {.workDimension = dimensions};
  for (uint axis = 0; axis < dimensions; ++axis) {
    range.globalWorkOffset[axis] = offset ? offset[axis] : 0;
    range.globalWorkSize[axis] = size[axis];
    range.localWorkSize[axis] = group ? group[axis] : 0;
  }
  return range;
}

/// `address` turns a parameter into a pointer.
#define DEFINE_RANGE(n, Size, address)                                                                                 \
  BUILTIN ndrange_t ndrange_##n##D(Size size) { return rangeOf(n, 0, address size, 0); }                               \
  BUILTIN ndrange_t ndrange_##n##D(Size size, Size group) { return rangeOf(n, 0, address size, address group); }       \
  BUILTIN ndrange_t ndrange_##n##D(Size offset, Size size, Size group) {                                               \
    return rangeOf(n, address offset, address size, address group);                                                    \
  }

DEFINE_RANGE(1, size_t, &)
DEFINE_RANGE(2, private const size_t *, )
DEFINE_RANGE(3, private const size_t *, )
