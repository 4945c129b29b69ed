// PTX as the interpreter holds it.
#pragma once

#include "cuda/stand_in/memory.h"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

namespace stand_in {

struct Thread;
struct Function;

struct Type {
  char kind = 'b'; ///< As in PTX: b, u, s, f, or p for a predicate.
  unsigned bits = 0;
  unsigned lanes = 1; ///< 2 in f16x2.

  /// The low bits, extended as the kind says.
  uint64_t extend(uint64_t value) const {
    value <<= 64 - bits;
    return kind == 's' ? static_cast<int64_t>(value) >> (64 - bits) : value >> (64 - bits);
  }
};

/// A register plus a constant, which also covers literals, variables and addresses.
struct Operand {
  /// Each frame starts with these registers. `Frame` is its address in local memory; the special ones are x, y and z.
  enum Fixed : uint32_t { Zero, Frame, ThreadId, BlockSize = 5, BlockId = 8, GridSize = 11, FirstFree = 14 };

  uint32_t index = Zero;
  uint64_t offset = 0; ///< For a label or a function, its number.
};

/// An instruction as it is written.
struct Statement {
  std::string name;
  std::vector<std::string> modifiers; ///< Those that nobody has taken yet, without the types.
  std::vector<Type> types;
  std::vector<std::vector<Operand>> operands; ///< A list in braces or parentheses is one entry.

  /// Whether it has the modifier. One that is never taken is an error, so nothing is ignored by oversight.
  bool take(std::string_view modifier) { return std::erase(modifiers, modifier) != 0; }
  /// The position in `choices` of the one that it has, or their number.
  size_t takeOneOf(std::initializer_list<std::string_view> choices) {
    return std::ranges::find_if(choices, [&](std::string_view choice) { return take(choice); }) - choices.begin();
  }
  /// Zero past the last.
  Operand operator[](size_t index) const { return index < operands.size() ? operands[index].at(0) : Operand{}; }
};

using Step = std::function<void(Thread &)>;

struct Instruction {
  Operand guard;
  bool skipIf = true; ///< The guard's value at which nothing is done.
  Step step;
};

/// Bytes of a frame.
struct Slot {
  uint64_t offset = 0, size = 0;
};

struct Function {
  std::string name;
  bool isKernel = false;
  std::array<unsigned, 3> requiredBlock{};
  std::vector<Slot> parameters, results;
  uint64_t frameBytes = 0;
  uint32_t registers = Operand::FirstFree;
  std::vector<Instruction> instructions;
  std::vector<size_t> labels;                        ///< The instruction at each.
  std::map<uint64_t, std::vector<Operand>> branches; ///< The labels of each `.branchtargets`, by its own.
};

struct Module {
  unsigned version = 0, architecture = 0;
  std::deque<Function> functions;
  std::map<std::string, Slot> variables; ///< Their addresses in device memory.
};

/// Allocates the variables on the GPU. Throws for all that the interpreter does not know.
void parse(std::string_view ptx, Module &module, Memory &memory, int gpu);

// Each gives no step if the instruction is not of its kind.
Step decodeControl(Statement &statement, const Module &module);
Step decodeData(Statement &statement);
Step decodeInteger(Statement &statement);
Step decodeMatrix(Statement &statement);
Step decodeReal(Statement &statement);
Step decodeTexture(Statement &statement);
Step decodeSurface(Statement &statement);
Step decodeWarpgroup(Statement &statement);

} // namespace stand_in
