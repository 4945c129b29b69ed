// The state of a running kernel.
#pragma once

#include "cuda/stand_in/ptx.h"

#include <bit>
#include <list>

namespace stand_in {

inline constexpr unsigned warpSize = 32;

enum class Space { Global, Shared, Local, Generic };

/// Where shared and local memory are among generic addresses. Within their own spaces, both start at zero.
inline constexpr Address sharedWindow = Address{1} << 56, localWindow = Address{2} << 56;

inline Space spaceOf(Address generic) {
  Address window = generic & ~Address{UINT32_MAX};
  return window == sharedWindow ? Space::Shared : window == localWindow ? Space::Local : Space::Global;
}

/// A factor of the tensor cores: a `bf16`, or else an `f16`.
inline float narrowReal(uint16_t bits, bool isBrain) {
  return isBrain ? std::bit_cast<float>(uint32_t{bits} << 16) : std::bit_cast<_Float16>(bits);
}

struct Launch {
  const Memory *memory;
  int gpu;
  const Function *kernel;
  std::array<unsigned, 3> grid, block;
  size_t sharedBytes;
  std::vector<std::byte> parameters; ///< The start of the kernel's frame.
};

/// Throws at a fault. The threads of a block take turns, and wait for each other only where the code says so.
void run(const Launch &launch);

/// An instruction that all the threads of a warp run as one.
using Collective = std::function<void(std::span<Thread>)>;

/// What a thread waits for the others with.
struct Meeting {
  enum class Kind { Barrier, WarpBarrier, Vote, Shuffle, Reduction, Collective };

  Kind kind = Kind::Barrier;
  uint32_t mask = 0, value = 0, lane = 0;
  Operand result;
  const Collective *action = nullptr;
  uint32_t (*combine)(uint32_t, uint32_t) = nullptr; ///< For a reduction.
};

struct Thread {
  enum class State { Running, Waiting, Exited };

  struct Frame {
    const Function *function;
    size_t firstRegister;
    uint64_t address;
    const Instruction *next = nullptr; ///< While it calls another.
    Operand result;
  };

  uint64_t read(Operand operand) const { return registers[operand.index] + operand.offset; }
  uint64_t read(Operand operand, Type type) const { return type.extend(read(operand)); }
  /// Whoever reads a register drops the bits beyond its type.
  void write(Operand operand, uint64_t value) { registers[operand.index] = value; }

  /// Throws unless the bytes exist, and are aligned to their size.
  std::byte *reach(Space space, Address address, size_t size);

  void start(const std::array<unsigned, 3> &threadId, const std::array<unsigned, 3> &blockId);
  void jump(Operand label);
  void call(const Function &callee, Operand result, std::span<const Operand> arguments);
  void leave();
  void wait(const Meeting &where) {
    meeting = where;
    state = State::Waiting;
  }

  const Launch *launch = nullptr;
  std::span<std::byte> shared;
  State state = State::Exited;
  Meeting meeting;
  const Instruction *next = nullptr;
  std::vector<Frame> frames;
  uint64_t *registers = nullptr; ///< Those of the last frame.
  std::vector<uint64_t> allRegisters;
  std::vector<std::byte> local;
  /// Those of `cp.async` that have not arrived: the ones in no group yet, and the groups.
  using Copies = std::vector<std::pair<std::byte *, std::vector<std::byte>>>;
  Copies copies;
  std::list<Copies> copyGroups;
  /// The same for `wgmma`.
  std::vector<Step> products;
  std::list<std::vector<Step>> productGroups;

private:
  void enter(const Function &function, size_t firstRegister, uint64_t address);
};

} // namespace stand_in
