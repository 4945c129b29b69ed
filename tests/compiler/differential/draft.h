// What the parts of the generator share while they write a kernel.
#pragma once

#include "dice.h"
#include "generator.h"
#include "type.h"

#include <map>

namespace weft::test {

/// What a value may vary with. `Group` is a promise that barriers rely on; `X` and `Y` only steer towards such shapes.
enum class Varies { Group, X, Y, Item };

inline bool isWithin(Varies value, Varies allowed) {
  return value == Varies::Group || value == allowed || allowed == Varies::Item;
}

inline Type anyInteger(Dice &dice, unsigned width = 1) {
  return {dice.among({Type::Kind::Signed, Type::Kind::Unsigned}), dice.among({1U, 2U, 4U, 8U}), width};
}

/// Something that can be read: `name`, or `name[index]member` if it has a length.
struct Storage {
  std::string name;
  Type type;
  int length = 0;
  std::string member;
  Varies varies = Varies::Item;
};

/// An integer expression from 0 to `bound` - 1.
struct Index {
  std::string text;
  int bound = 1;
  Varies varies = Varies::Item;
};

/// An array in which each work-item owns `slots` elements, the first of them at the index `first`.
struct Partition {
  std::string name;
  Type type;
  std::string first;
  int slots = 1;
  int length = 0;
};

struct Jump {
  std::string statement;
  bool needsWholeGroup = false; ///< It could pass over a barrier.
};

/// What may be used at a point of the kernel.
struct Scope {
  std::vector<Storage> storage;
  std::vector<Index> indices;
  std::vector<Jump> jumps;
  bool hasWholeGroup = false; ///< All work-items of a group that have not returned come here together.
  /// Between two barriers, where each work-item may change its own part of local memory and must leave the rest alone.
  /// Elsewhere local memory is read-only.
  bool writesLocalMemory = false;
  int depth = 0;
};

inline constexpr int inputLength = 1024; ///< Elements in each input buffer, of even the largest type.
inline constexpr int largestCount = 20;  ///< Of the kernel's argument `count`.
inline constexpr std::array atomicOperations{"add", "sub", "min", "max", "and", "or", "xor"};
inline constexpr int cellsPerOperation = 4; ///< Each operation has counters of its own, so that its uses commute.
inline constexpr int lockCell = atomicOperations.size() * cellsPerOperation; ///< It guards the next counter.
inline constexpr int counterCount = lockCell + 4;                            ///< The last two count tickets.

struct Draft {
  Draft(uint64_t seed, bool usesLocks) : dice(seed), usesLocks(usesLocks) {}

  std::string freshName(const std::string &stem) { return stem + std::to_string(names++); }

  Dice dice;
  bool usesLocks;
  std::vector<Type> types; ///< A few for each kernel, so that its variables feed each other.
  std::vector<Partition> outputs;
  std::vector<Partition> localArrays;
  std::vector<Index> ids;
  std::map<std::string, std::string> helpers; ///< Small functions that call no other, by name.
  std::string definitions;                    ///< Structures and generated functions, each before its use.
  int statementsLeft = 0;
  int names = 0;
};

} // namespace weft::test
