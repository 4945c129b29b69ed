#pragma once

namespace weftc {

/// What a CPU's vector instructions can do, beyond what LLVM's cost tables tell.
struct VectorUnit {
  enum class Masking {
    Emulated, ///< No instruction loads or stores under a mask. See cpu/tune/masked_accesses.h.
    SlowStores,
    Native
  };

  unsigned bytes = 16, registers = 16;
  bool hasMaskRegisters = false;
  /// Arithmetic can take an operand from memory.
  bool hasMemoryOperands = false;
  Masking masking = Masking::Emulated;
  /// A gather instruction takes longer than a load and an insertion for each lane.
  bool hasSlowGathers = false;
  /// The fewest lanes for which `permutePrimitive` exists, or zero. It has at most a register.
  unsigned permutedLanes = 0;
  /// Shuffles are slow where they leave a block of 16 bytes.
  bool shufflesInBlocks = false;
  /// One instruction loads or stores records of two to four elements, with a register for each element.
  bool interleaves = false;

  unsigned lanes() const { return bytes / 4; }
  bool permutes(unsigned count) const { return permutedLanes && count >= permutedLanes && count <= lanes(); }
};

} // namespace weftc
