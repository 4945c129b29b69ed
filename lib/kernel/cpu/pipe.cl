// Pipes, as rings for many writers and many readers. The names with two underscores are those that Clang calls.
//
// An end first takes credit, then places in the ring, and commits them after use. Whenever all that it has reserved is
// committed, that becomes credit of the other end. Nobody waits, and the lanes of a vector share each atomic addition.
#include "builtin.h"

/// As `abi::PipeHeader` in lib/binary/service_abi.h.
typedef struct __attribute__((aligned(128))) {
  long credit;
  ulong reserved, committed, published;
} End;

typedef struct {
  uint packetBytes, maxPackets, ringMask;
  End reading, writing;
} Pipe;

// Overloads of `__weft_bits`, which Clang would mangle alike.
PURE ulong bitsTo_read(read_only pipe int) __asm__("_Z11__weft_bits.read");
PURE ulong bitsTo_write(write_only pipe int) __asm__("_Z11__weft_bits.write");
#define RING(verb) ((global Pipe *)bitsTo_##verb(p))

BUILTIN PURE ulong __weft_bits(reserve_id_t);
PURE reserve_id_t __weft_opaque_reservation(ulong bits);

/// A reservation has its number of packets in the high word, and its first place in the low one.
#define NO_RESERVATION ULONG_MAX

#define ADD(word, amount) __atomic_fetch_add(&(word), amount, __ATOMIC_ACQ_REL)
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

/// The credit may fall below zero for a moment, but only when there is none.
FOLDED bool takeOne(global End *end) {
  if (ADD(end->credit, -1) > 0) return true;
  ADD(end->credit, 1);
  return false;
}

FOLDED ulong reserve(global End *end, uint count) {
  long credit = LOAD(end->credit);
  while (credit >= count)
    if (__atomic_compare_exchange_n(&end->credit, &credit, credit - count, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return (ulong)count << 32 | (uint)ADD(end->reserved, count);
  return NO_RESERVATION;
}

FOLDED void commit(global End *end, global End *other, uint count) {
  const ulong committed = ADD(end->committed, count) + count;
  if (committed != LOAD(end->reserved)) return;
  const ulong published = __atomic_fetch_max(&end->published, committed, __ATOMIC_ACQ_REL);
  if (committed > published) ADD(other->credit, committed - published);
}

FOLDED global char *packetAt(global Pipe *ring, uint place) {
  return (global char *)(ring + 1) + (ulong)(place & ring->ringMask) * ring->packetBytes;
}

FOLDED void move_read(global char *packet, void *data, uint bytes) { __builtin_memcpy(data, packet, bytes); }
FOLDED void move_write(global char *packet, void *data, uint bytes) { __builtin_memcpy(packet, data, bytes); }

/// The last two parameters of each function are the size and the alignment of the kernel's type of packet.
#define DEFINE_END(verb, suffix, Argument, own, other)                                                                 \
  int __##verb##_pipe_2(Argument p, void *data, uint bytes, uint) {                                                    \
    global Pipe *ring = RING(verb);                                                                                    \
    if (bytes > ring->packetBytes || !takeOne(&ring->own)) return -1;                                                  \
    move_##verb(packetAt(ring, ADD(ring->own.reserved, 1)), data, bytes);                                              \
    commit(&ring->own, &ring->other, 1);                                                                               \
    return 0;                                                                                                          \
  }                                                                                                                    \
  int __##verb##_pipe_4(Argument p, reserve_id_t id, uint index, void *data, uint bytes, uint) {                       \
    const ulong bits = __weft_bits(id);                                                                                \
    if (bytes > RING(verb)->packetBytes || bits == NO_RESERVATION || index >= bits >> 32) return -1;                   \
    move_##verb(packetAt(RING(verb), (uint)bits + index), data, bytes);                                                \
    return 0;                                                                                                          \
  }                                                                                                                    \
  reserve_id_t __reserve_##verb##_pipe(Argument p, uint count, uint, uint) {                                           \
    return __weft_opaque_reservation(reserve(&RING(verb)->own, count));                                                \
  }                                                                                                                    \
  void __commit_##verb##_pipe(Argument p, reserve_id_t id, uint, uint) {                                               \
    if (__weft_bits(id) != NO_RESERVATION) commit(&RING(verb)->own, &RING(verb)->other, __weft_bits(id) >> 32);        \
  }                                                                                                                    \
  uint __get_pipe_num_packets_##suffix(Argument p, uint, uint) { return max(LOAD(RING(verb)->reading.credit), 0L); }   \
  uint __get_pipe_max_packets_##suffix(Argument p, uint, uint) { return RING(verb)->maxPackets; }                      \
  DEFINE_TOGETHER(work_group, __weft_local_linear_id, __weft_barrier, verb, Argument, own)                             \
  DEFINE_TOGETHER(sub_group, __weft_sub_group_local_id, __weft_sub_group_barrier, verb, Argument, own)

#define DEFINE_TOGETHER(group, member, meet, verb, Argument, own)                                                      \
  CONVERGENT reserve_id_t __##group##_reserve_##verb##_pipe(Argument p, uint count, uint, uint) {                      \
    return __weft_opaque_reservation(fromFirstOf_##group(member() == 0 ? reserve(&RING(verb)->own, count) : 0));       \
  }                                                                                                                    \
  CONVERGENT void __##group##_commit_##verb##_pipe(Argument p, reserve_id_t id, uint, uint) {                          \
    meet();                                                                                                            \
    if (member() == 0) __commit_##verb##_pipe(p, id, 0, 0);                                                            \
  }

FOLDED CONVERGENT ulong fromFirstOf_work_group(ulong value) { return work_group_broadcast(value, 0, 0, 0); }
FOLDED CONVERGENT ulong fromFirstOf_sub_group(ulong value) { return __weft_shuffle_long(value, 0); }

DEFINE_END(read, ro, read_only pipe int, reading, writing)
DEFINE_END(write, wo, write_only pipe int, writing, reading)

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return __weft_bits(id) != NO_RESERVATION; }
