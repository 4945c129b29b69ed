#include "generator.h"

#include "statements.h"

#include <fmt/core.h>

namespace weft::test {
namespace {

using fmt::format;

constexpr size_t mostGroupItems = 256;
constexpr size_t mostItems = 1500;
constexpr size_t smallOffsets = 20;
constexpr size_t longestVector = 16;

Range randomRange(Dice &dice, bool mayBeRagged) {
  Range range{.dimensions = dice.among({1U, 1U, 2U, 2U, 3U})};
  bool hasOffset = dice.percent(35);
  for (unsigned axis = 0; axis < range.dimensions; ++axis) {
    size_t local = axis == 0 ? dice.among({1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 16, 17, 32, 33, 64, 100, 128})
                             : dice.among({1, 2, 3, 4, 4, 8, 16});
    range.local[axis] = local;
    range.global[axis] = local * dice.between(1, local < 4 ? 12 : 3) + (mayBeRagged ? dice.below(local) : 0);
    if (hasOffset) range.offset[axis] = dice.below(smallOffsets);
  }
  if (hasOffset && dice.percent(25)) range.offset[0] = dice.among({size_t{1} << 31, size_t{1} << 32}) - 5;
  return range.groupItems() <= mostGroupItems && range.items() <= mostItems ? range : randomRange(dice, mayBeRagged);
}

std::vector<Type> randomTypes(Dice &dice) {
  std::vector<Type> types{intType, uintType};
  bool hasVectors = dice.percent(50);
  for (int count = dice.between(1, 3); count > 0; --count) {
    Type type{dice.among({Type::Kind::Signed, Type::Kind::Unsigned, Type::Kind::Real})};
    type.bytes = type.isReal() ? dice.among({4, 4, 8}) : dice.among({1, 2, 4, 8});
    if (hasVectors) type.width = dice.among({1, 2, 2, 3, 3, 4, 4, 4, 8, 16});
    types.push_back(type);
  }
  return types;
}

/// Fills `draft.ids`, and returns their declarations.
std::string declareIds(Draft &draft, const Range &range, bool usesGroups) {
  std::string text;
  auto declare = [&](const std::string &name, const std::string &value, size_t bound, Varies varies) {
    text += format(" \\\n  {} {} = {};", draft.dice.among({"int", "int", "uint", "size_t"}), name, value);
    draft.ids.push_back({name, static_cast<int>(bound), varies});
  };
  auto position = [](unsigned axis) { return format("(get_global_id({0}) - get_global_offset({0}))", axis); };

  draft.ids.push_back({"count", largestCount + 1, Varies::Group});
  draft.ids.push_back({"2", 3, Varies::Group});
  for (unsigned axis = 0; axis < range.dimensions; ++axis) {
    std::string name(1, "xyz"[axis]);
    Varies varies = std::array{Varies::X, Varies::Y, Varies::Item}[axis];
    if (range.offset[axis] < smallOffsets)
      declare(name, format("get_global_id({})", axis), range.offset[axis] + range.global[axis], varies);
    else
      declare(name, position(axis), range.global[axis], varies);
    if (!usesGroups) continue;
    declare("local_" + name, format("get_local_id({})", axis), range.local[axis], varies);
    declare("group_" + name, format("get_group_id({})", axis), range.groups(axis), Varies::Group);
  }
  declare("item",
          format("({} * get_global_size(1) + {}) * get_global_size(0) + {}", position(2), position(1), position(0)),
          range.items(), Varies::Item);
  if (usesGroups) {
    declare("member", "(get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)",
            range.groupItems(), Varies::Item);
    declare("members", "get_local_size(0) * get_local_size(1) * get_local_size(2)", range.groupItems() + 1,
            Varies::Group);
  }
  return text;
}

/// `owner` is an expression that numbers the `owners`.
Partition randomPartition(Draft &draft, const std::string &stem, const std::string &owner, int owners) {
  Partition partition{draft.freshName(stem), draft.dice.among(draft.types), owner, 1, owners};
  switch (draft.dice.below(6)) {
  case 0: partition.first = format("({} - {})", owners - 1, owner); break;
  case 1: partition.first = format("({} * 1511 % {})", owner, owners); break; // A prime above any number of owners.
  case 2:
    partition.slots = draft.dice.between(2, 3);
    partition.first = format("{} * {}", owner, partition.slots);
    partition.length *= partition.slots;
    break;
  default: break;
  }
  return partition;
}

template <class T> Buffer randomInput(const std::string &name, const auto &next) {
  std::vector<T> values(inputLength * longestVector);
  for (T &value : values) value = next();
  return {name, {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)}};
}

/// The kernel's parameters, which each generated function takes too.
struct Parameters {
  std::string declarations = "int count";
  std::string names = "count";

  void prepend(const std::string &type, const std::string &name) {
    declarations = format("{}{}, {}", type, name, declarations);
    names = format("{}, {}", name, names);
  }
};

Parameters addBuffers(Draft &draft, Case &result) {
  Dice &dice = draft.dice;
  Parameters parameters;
  auto add = [&](const std::string &element, const Buffer &buffer) {
    parameters.prepend(format("global {} *{}", element, dice.percent(30) ? "restrict " : ""), buffer.name);
    result.buffers.insert(result.buffers.begin(), buffer);
  };
  auto addOutput = [&](const std::string &name, Type type, size_t length) {
    add(type.name(), {name, std::string(length * type.size(), '\x3c')});
  };
  auto real = [&] { return dice.between(-100'000, 100'000) / 999.0; };
  add("const void", randomInput<uint64_t>("integers", [&] { return dice.bits(); }));
  add("const void", randomInput<float>("floats", real));
  add("const void", randomInput<double>("doubles", real));
  addOutput("counters", uintType, counterCount);
  addOutput("hashes", uintType, result.range.items());
  for (int count = 0; count < 2; ++count) {
    const Partition &output =
        draft.outputs.emplace_back(randomPartition(draft, "output", "item", result.range.items()));
    addOutput(output.name, output.type, output.length);
  }
  return parameters;
}

/// Returns the statements that declare and fill local memory.
std::string addLocalMemory(Draft &draft, const Range &range, Parameters &parameters) {
  std::string text;
  auto add = [&](const std::string &name, Type type, int length) {
    parameters.prepend(format("local {} *", type.name()), name);
    text += format("local {0} {1}[{2}];\nfor (int i = member; i < {2}; i += members) {1}[i] = ({0})({3})i;\n",
                   type.name(), name, length, type.element().name());
  };
  add("localCounters", uintType, counterCount);
  for (int count = draft.dice.between(1, 2); count > 0; --count) {
    Partition array = randomPartition(draft, "shared", "member", range.groupItems());
    if (array.length * array.type.size() > 12 << 10) array.type = array.type.element(); // Any device has 32 KiB.
    add(array.name, array.type, array.length);
    draft.localArrays.push_back(array);
  }
  return text + "barrier(CLK_LOCAL_MEM_FENCE);\n";
}

} // namespace

Case generateCase(uint64_t seed, bool usesLocks) {
  Draft draft(seed, usesLocks);
  Dice &dice = draft.dice;
  bool isModern = dice.percent(40), usesGroups = dice.percent(65), usesBarriers = usesGroups && dice.percent(70);
  Case result{.standard = isModern ? "-cl-std=CL3.0" : "-cl-std=CL1.2",
              .contracts = dice.percent(15),
              .range = randomRange(dice, isModern && dice.percent(40)),
              .count = dice.between(0, largestCount)};
  result.range.leavesLocalSizeOpen = !usesGroups && dice.percent(50);
  draft.types = randomTypes(dice);
  draft.statementsLeft = dice.between(6, 30);

  std::string ids = declareIds(draft, result.range, usesGroups);
  Parameters parameters = addBuffers(draft, result);
  std::string signature = parameters.declarations;
  std::string body = usesBarriers ? addLocalMemory(draft, result.range, parameters) : "";
  Scope scope{.jumps = {{"{ hashes[item] = hash; return; }", usesBarriers && dice.percent(60)}}, .hasWholeGroup = true};
  body += Block(draft, scope).write(dice.between(2, 5), draft.statementsLeft);

  result.source = format("#pragma OPENCL FP_CONTRACT {}\n#define PARAMETERS {}\n#define ARGUMENTS {}\n#define IDS{}\n",
                         result.contracts ? "ON" : "OFF", parameters.declarations, parameters.names, ids);
  for (const auto &[name, definition] : draft.helpers) result.source += definition;
  result.source += format("{}kernel void test({}) {{\nIDS\nuint hash = 0;\n{}hashes[item] = hash;\n}}\n",
                          draft.definitions, signature, body);
  return result;
}

} // namespace weft::test
