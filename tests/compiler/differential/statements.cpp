#include "statements.h"

#include <fmt/core.h>

namespace weft::test {
namespace {

using fmt::format;

constexpr int deepestNesting = 4;
constexpr int mostTrips = 5;

std::string indented(const std::string &lines) {
  std::string result;
  for (char letter : lines) result.append(result.empty() || result.back() == '\n' ? "  " : "") += letter;
  return result;
}

/// Makes `keyword` refer to a new, innermost statement.
void rebind(Scope &scope, const std::string &keyword, bool needsWholeGroup) {
  std::erase_if(scope.jumps, [&](const Jump &jump) { return jump.statement == keyword; });
  scope.jumps.push_back({keyword, needsWholeGroup});
}

} // namespace

std::string Block::write(int variables, int statements) {
  size_t inherited = scope_.storage.size();
  std::string text;
  while (variables-- > 0) text += declareVariable();
  for (; statements > 0 && draft_.statementsLeft > 0; --statements) {
    --draft_.statementsLeft;
    text += statement();
  }
  if (text.empty()) return assignment();
  for (size_t index = inherited; index < scope_.storage.size(); ++index) text += observation(scope_.storage[index]);
  return text;
}

std::string Block::statement() {
  struct Choice {
    int weight;
    std::string (Block::*write)();
  };
  int nests = scope_.depth < deepestNesting;
  int synchronises = scope_.hasWholeGroup && !draft_.localArrays.empty() && !scope_.writesLocalMemory;
  std::vector<std::string (Block::*)()> choices;
  for (auto [weight, write] : {Choice{2, &Block::declareVariable},
                               {2, &Block::declareArray},
                               {1, &Block::declareRecords},
                               {1, &Block::passRecord},
                               {1, &Block::readTable},
                               {privateArrays().empty() ? 0 : 2, &Block::declarePointer},
                               {scope_.depth > 0 ? 12 : 4, &Block::assignment},
                               {2, &Block::atomic},
                               {draft_.usesLocks, &Block::lockedUpdate},
                               {scope_.depth > 0 ? 6 : 1, &Block::jump},
                               {5 * nests, &Block::branch},
                               {2 * nests, &Block::selection},
                               {5 * nests, &Block::loop},
                               {scope_.depth > 0 ? 1 : 4, &Block::sweep},
                               {scope_.depth > 0 ? 1 : 4, &Block::neighbours},
                               {scope_.depth > 0 ? 1 : 3, &Block::orderedLoop},
                               {1, &Block::pureCalls},
                               {1 * nests, &Block::irreducibleLoop},
                               {1 * nests, &Block::labelledBlock},
                               {1 * nests, &Block::functionCall},
                               {9 * synchronises, &Block::exchange}})
    choices.insert(choices.end(), weight, write);
  return (this->*dice_.among(choices))();
}

std::string Block::declareVariable() {
  Storage variable{draft_.freshName("v"), dice_.among(draft_.types), 0, "", anyVariation()};
  std::string value = expressions(dice_.percent(30) ? Varies::Group : variable.varies).value(variable.type);
  scope_.storage.push_back(variable);
  return format("{} {} = {};\n", variable.type.name(), variable.name, value);
}

std::string Block::declareArray() {
  Storage array{draft_.freshName("a"), dice_.among(draft_.types), dice_.among({2, 3, 4, 5, 8, 16, 33, 130})};
  std::string text = format("{} {}[{}]", array.type.name(), array.name, array.length);
  if (dice_.percent(30)) {
    text += format(" = {{{}}};\n",
                   dice_.percent(30) ? format("({})0", array.type.name()) : expressions().value(array.type, 1));
  } else {
    Scope filling = scope_;
    filling.indices.push_back({"i", array.length, Varies::Group});
    text += format(";\nfor (int i = 0; i < {}; ++i) {}[i] = {};\n", array.length, array.name,
                   Expressions(draft_, filling, anyVariation()).value(array.type, 1));
  }
  scope_.storage.push_back(array);
  // The bytes of a NaN, or of the padding of a 3-vector, are up to the compiler.
  if (!array.type.isReal() && array.type.width != 3 && dice_.percent(30))
    scope_.storage.push_back({format("((uchar *){})", array.name), Type{Type::Kind::Unsigned, 1},
                              static_cast<int>(array.length * array.type.size())});
  return text;
}

std::string Block::declareRecords() {
  std::string name = draft_.freshName("r"), members, values;
  int length = dice_.between(1, 4);
  std::vector<Storage> fields;
  for (int field = dice_.between(2, 3); field > 0; --field) {
    Type type = dice_.percent(30) ? Type{Type::Kind::Signed, dice_.among({1U, 2U, 8U})} : dice_.among(draft_.types);
    members += format(" {} f{};", type.name(), field);
    values += expressions().value(type, 1) + ", ";
    fields.push_back({name, type, length, format(".f{}", field)});
  }
  draft_.definitions += format("struct {} {{{} int tail[3]; }};\n", name, members);
  std::string text = format("struct {0} {0}[{1}] = {{{{{2}{{1, 2, 3}}}}}};\n", name, length, values);
  if (length > 1) text += format("{0}[1 + ({1})] = {0}[0];\n", name, expressions().index(length - 1));
  scope_.storage.insert(scope_.storage.end(), fields.begin(), fields.end());
  scope_.storage.push_back({format("{}[{}].tail", name, length - 1), intType, 3});
  return text;
}

/// Nested structures and a union, which go to a function and come back by value.
std::string Block::passRecord() {
  std::string name = draft_.freshName("n");
  Type first = anyInteger(dice_), second = dice_.among(draft_.types), word = anyInteger(dice_);
  draft_.definitions +=
      format(R"(typedef struct {{
  {1} first;
  struct {4}{{ char tag; {2} second; }} inner[2];
  union {{ {3} word; uchar bytes[sizeof({3})]; }};
}} {0}_t;
{5}{0}_t {0}_turn({0}_t record, int which) {{
  record.inner[which] = record.inner[1 - which];
  record.first ^= record.bytes[0];
  return record;
}}
)",
             name, first.name(), second.name(), word.name(), dice_.percent(30) ? "__attribute__((packed)) " : "",
             dice_.percent(50) ? "__attribute__((noinline)) " : "");
  std::string text =
      format("{0}_t {0} = {{{1}, {{{{1, {2}}}, {{-2, {3}}}}}, {{{4}}}}};\n", name, expressions().value(first, 1),
             expressions().value(second, 1), expressions().value(second, 1), expressions().value(word, 1));
  text += format("if ({1}) {0} = {0}_turn({0}, {2});\n", name, expressions().condition(1), expressions().index(2));
  scope_.storage.insert(scope_.storage.end(),
                        {{name + ".first", first},
                         {name + ".inner", Type{Type::Kind::Signed, 1}, 2, ".tag"},
                         {name + ".inner", second, 2, ".second"},
                         {name + ".word", word},
                         {name + ".bytes", Type{Type::Kind::Unsigned, 1}, static_cast<int>(word.bytes)}});
  return text;
}

/// Structures in constant memory. Those at the end of the table are left zero.
std::string Block::readTable() {
  std::string name = draft_.freshName("table"), rows;
  Type first = anyInteger(dice_), second = dice_.among(draft_.types);
  int length = dice_.among({1, 3, 20});
  for (int count = dice_.between(1, std::min(length, 3)); count > 0; --count)
    rows += format("{{{}, ({})({})}}, ", dice_.between(-3, 9), second.name(), dice_.between(-3, 9));
  draft_.definitions += format("constant struct {{ {} first; {} second; }} {}[{}] = {{{}}};\n", first.name(),
                               second.name(), name, length, rows);
  return observation({name, first, length, ".first"}) + observation({name, second, length, ".second"});
}

std::string Block::declarePointer() {
  std::vector<Storage> arrays = privateArrays();
  Storage first = dice_.among(arrays);
  std::erase_if(arrays, [&](const Storage &other) { return other.type != first.type; });
  Storage second = dice_.among(arrays);
  Storage pointer{draft_.freshName("p"), first.type, dice_.between(1, std::min(first.length, second.length))};
  auto into = [&](const Storage &array) {
    return format("{} + ({})", array.name, expressions().index(array.length - pointer.length + 1));
  };

  std::string type = first.type.name() + " *", text, target;
  switch (dice_.below(4)) {
  case 0: target = into(first); break;
  case 1: target = format("{} ? {} : {}", expressions().condition(), into(first), into(second)); break;
  case 2: target = format("({0})((size_t)({0})({1}) ^ (count >> 8))", type, into(first)); break;
  default:
    text = format("{}{}s[2] = {{{}, {}}};\n", type, pointer.name, into(first), into(second));
    target = format("{}s[{}]", pointer.name, expressions().index(2));
  }
  scope_.storage.push_back(pointer);
  return text + format("{}{} = {};\n", type, pointer.name, target);
}

std::string Block::assignment() {
  if (scope_.writesLocalMemory && dice_.percent(40)) return store(dice_.among(draft_.localArrays));
  std::vector<Storage> targets = scope_.storage;
  std::erase_if(targets,
                [&](const Storage &storage) { return storage.varies == Varies::Group && !scope_.hasWholeGroup; });
  if (targets.empty() || dice_.percent(25)) return store(dice_.among(draft_.outputs));
  if (dice_.percent(15)) return observation(dice_.among(scope_.storage));

  Storage target = dice_.among(targets);
  std::string place = expressions().place(target);
  Type type = target.type;
  if (type.isVector() && dice_.percent(40)) {
    type.width = std::min(type.width, dice_.among({1U, 2U, 3U, 4U}));
    place += expressions().swizzle(target.type, type.width);
  }
  const char *operation = dice_.percent(50) ? "" : type.isReal() ? "+" : "^";
  Varies varies = target.varies == Varies::Item ? anyVariation() : target.varies;
  return format("{} {}= {};\n", place, operation, expressions(varies).value(type));
}

std::string Block::observation(const Storage &storage) {
  return format("hash = hash * 33 + {};\n", expressions().fingerprint(expressions().place(storage), storage.type));
}

std::string Block::store(const Partition &partition) {
  std::string slot = expressions().ownSlot(partition), value = expressions().storable(partition.type);
  bool isOutput = partition.name.starts_with("output");
  // A whole 3-vector would also store its padding.
  if (isOutput && partition.type.width == 3)
    return format("vstore3({}, {}, (global {} *){});\n", value, slot, partition.type.element().name(), partition.name);
  const char *operation = partition.type.isReal() || dice_.percent(50) ? "" : "^";
  return format("{}[{}] {}= {};\n", partition.name, slot, operation, value);
}

std::string Block::atomic() {
  const char *counters = scope_.writesLocalMemory ? "localCounters" : "counters";
  // Whatever the order, the tickets that are handed out add up to the same.
  if (dice_.percent(25))
    return format("atomic_add(&{0}[{1}], atomic_add(&{0}[{2}], 3u));\n", counters, counterCount - 1, counterCount - 2);
  int operation = dice_.below(atomicOperations.size());
  return format("atomic_{}(&{}[{} + ({})], {});\n", atomicOperations[operation], counters,
                operation * cellsPerOperation, expressions().index(cellsPerOperation), expressions().value(uintType));
}

std::string Block::lockedUpdate() {
  return format("{{ uint term = {2};\nwhile (atomic_or(&{0}[{1}], 0x80u) & 0x80) {{}}\nmem_fence({3});\n"
                "{0}[{1} + 1] += term;\nmem_fence({3});\natomic_and(&{0}[{1}], ~0x80u); }}\n",
                "((volatile global uint *)counters)", lockCell, expressions().value(uintType), "CLK_GLOBAL_MEM_FENCE");
}

std::string Block::branch() {
  Varies varies = anyVariation();
  std::string text = format("if ({}) {}", expressions(varies).condition(), nested(inner(varies)));
  return dice_.percent(50) ? text : text + "else " + nested(inner(varies));
}

std::string Block::selection() {
  Varies varies = anyVariation();
  Scope scope = inner(varies);
  rebind(scope, "break;", scope.hasWholeGroup);
  // The labels may be negative, far apart, or wider than 32 bits.
  Type type = dice_.percent(50) ? intType : anyInteger(dice_);
  uint64_t step = dice_.among<uint64_t>({1, 1, 37, 0x100000001}), first = dice_.among({0, 0, -3, 125});
  auto spread = [&](const auto &number) {
    return format("({})({:#x}ul + ({}) * {:#x}ul)", type.name(), first, number, step);
  };
  std::string text = format("switch ({}) {{\n", spread(expressions(varies).index(6)));
  for (int label = dice_.below(2); label < 6; label += dice_.between(1, 3))
    text += format("case {}: {}{}", spread(label), nested(scope), dice_.percent(70) ? "break;\n" : "");
  return text + (dice_.percent(50) ? "default: " + nested(scope) : "") + "}\n";
}

std::string Block::loop() {
  Varies varies = anyVariation();
  Expressions control = expressions(varies);
  std::string counter = draft_.freshName("i"), label = draft_.freshName("after");
  std::string type = dice_.among({"int", "int", "uint", "size_t"});
  std::string trips = dice_.percent(30) ? std::to_string(dice_.between(1, mostTrips)) : control.index(mostTrips + 1);

  // Without barriers in it, a loop with a uniform count may have divergent exits.
  Scope scope = inner(dice_.percent(60) ? varies : Varies::Item);
  rebind(scope, "break;", scope.hasWholeGroup);
  rebind(scope, "continue;", scope.hasWholeGroup);
  scope.jumps.push_back({format("goto {};", label), scope.hasWholeGroup});
  scope.indices.push_back({counter, largestCount, varies});
  std::string body = nested(scope), text = format("{} {} = 0;\n", type, counter);
  if (dice_.percent(40)) {
    // A second counter, which starts differently in each work-item and takes the same steps.
    std::string walker = draft_.freshName("walker");
    text += format("uint {} = {};\n", walker, expressions(Varies::Item).index(largestCount));
    body = format("{{\n{} += {};\n{}hash += {};\n}}\n", walker, expressions(Varies::Group).index(16), body, walker);
  }

  switch (dice_.below(5)) {
  case 0: text += format("while ({} && {}++ < {}) {}", control.condition(), counter, mostTrips, body); break;
  case 1: text += format("do {}while (++{} < ({})({}));\n", body, counter, type, trips); break;
  case 2:
    text += format("for ({0} = {1}; {0} < count; {0} += 4 + ({2})) {3}", counter, control.index(largestCount),
                   control.index(16), body);
    break;
  default: text += format("for (; {0} < ({1})({2}); ++{0}) {3}", counter, type, trips, body);
  }
  // The counter's last value leaves the loop with each work-item.
  return text + format("hash += {};\n{}:;\n", counter, label);
}

/// A short loop over many elements: a work-item's own run of them, every so-manyth from its id on, or its team's.
std::string Block::sweep() {
  std::string element = dice_.among({"uchar", "short", "uint"}),
              counter = dice_.among({"int", "int", "uint", "size_t"});
  std::string term = dice_.among({"((global const {0} *)integers)[k]", "((global const {0} *)integers)[k / 3 + 1] * k",
                                  "((global const {0} *)integers)[max((int)k, 9)]",
                                  "(k % 5 ? k : ((global const {0} *)integers)[2 * k])"});
  std::string first = dice_.among(draft_.ids).text, head;
  switch (dice_.below(3)) {
  case 0: head = format("k = {0}; k < {0} + 30 + count; ++k", first); break;
  case 1: head = format("k = {}; k < 200 + count; k += {}", first, dice_.among({"16", "64", "count + 7"})); break;
  default:
    head = format("k = {0} / ({1}); k < {0} / ({1}) + {0} % ({1}) / 4 + 2; ++k", first,
                  dice_.among({"16", "32", "count * 4 + 1"}));
  }
  return format("for ({} {}) hash {}= {};\n", counter, head, dice_.among({"+", "^"}),
                format(fmt::runtime(term), element));
}

/// A stencil with clamped edges, or a walk along a row of the work-item's own.
std::string Block::neighbours() {
  std::string input = format("((global const {} *)integers)", dice_.among({"uchar", "short", "uint"}));
  std::string id = dice_.among({std::string("x"), std::string("item"), dice_.among(draft_.ids).text}), text;
  if (dice_.percent(40))
    return format("for (int k = 0; k < count + 3; ++k) hash = hash * 3 + {}[(int){} % 1000 * (count + 9) + k];\n",
                  input, id);
  std::string low = dice_.among({"0", "count"}), high = dice_.among({"1000", "63", "count * 9 + 20"});
  for (int tap = dice_.between(3, 5); tap > 0; --tap)
    text += format("hash = hash * 3 + {}[clamp((int){} + {}, {}, {})];\n", input, id, dice_.between(-4, 4), low, high);
  return text;
}

/// A long loop with much work that is independent from round to round, and a few effects that must keep their order.
std::string Block::orderedLoop() {
  auto cell = [&] { return format("trail[k + {}]", dice_.among({0, 0, 1, 5, 31, 32, 33})); };
  auto effects = [&] {
    std::string text;
    for (int count = dice_.between(1, 3); count > 0; --count)
      text += dice_.among<std::string>({"hash = hash * 31 + a; ", "sum += a >> 8; ", "last = a; ", "last = k; ",
                                        cell() + " += a; ", cell() + " = a; ", "trail[hash++ % 128] = k; ",
                                        format("if (hash & 2) {} ^= a; ", cell()), "if (a > last) last = a, ++hash; ",
                                        format("if (a & 64) {} = last; ", cell())});
    return text;
  };
  std::string mix;
  for (int count = 0; count < 5; ++count) mix += "a = (a ^ a >> 7) * 9 + k; ";
  std::string body =
      format("uint a = ((global const uint *)integers)[{}] + {} + ({}); {}", dice_.among({"k", "3 * k", "k * k % 512"}),
             dice_.among<std::string>({cell(), cell(), "(bits & 1)", "bits", "count", "last"}),
             expressions().index(largestCount), mix);
  if (dice_.percent(70)) body += format("if ({}) ", dice_.among({"a % 4 == 0", "a % 64 == 0", "bits & 1", "k != 40"}));
  body += format("{{ {}{}}} ", mix, effects());
  if (dice_.percent(25)) body += format("{{ {}}} ", effects());
  return format(R"({{
uint trail[128], last = 0, bits = hash * 0x9e3779b9; float sum = 0; int k;
for (k = 0; k < 128; ++k) trail[k] = k * k;
for ({}) {{ {}bits {}; }}
hash += {} + last + as_uint(sum);
for (k = 0; k < 128; ++k) hash = hash * 3 + trail[k];
}}
)",
                dice_.among({"k = 0; k < 64; ++k", "k = 0; k < 41; ++k", "k = 1; k < count * 4; ++k",
                             "k = count; k < 90; k += 2", "k = 70 + count; k > 3; --k", "k = bits % 90; k < 90; ++k"}),
                body, dice_.among({">>= 1", "<<= 3", "+= count", "*= 5"}), dice_.among({"k", "bits", "1"}));
}

/// Calls to a function that is too large to be inlined.
std::string Block::pureCalls() {
  draft_.helpers["stir"] = R"(#define STIR a = (a ^ a >> 7) * 9 + b, b += a >> 3;
#define STIR4 STIR STIR STIR STIR
__attribute__((noinline)) uint stir(uint a, uint b) {
  STIR4 STIR4 STIR4 STIR4 STIR4
  while (a & 3) a = a / (b % 3 + 2);
  return a ^ b;
}
)";
  return format("hash = stir(stir(hash, hash + 1), ({}) + count);\n", expressions().value(uintType));
}

std::string Block::irreducibleLoop() {
  Varies varies = anyVariation();
  Expressions control = expressions(varies);
  return format(
      "int {0} = 0;\nif ({1}) goto {0}middle;\n{0}top: {2}{0}middle: {3}if (++{0} < (int)({4})) goto {0}top;\n",
      draft_.freshName("t"), control.condition(), nested(inner(varies)), nested(inner(varies)),
      control.index(mostTrips));
}

std::string Block::labelledBlock() {
  std::string label = draft_.freshName("skip");
  Scope scope = inner(anyVariation());
  scope.jumps.push_back({format("goto {};", label), scope.hasWholeGroup});
  return nested(scope) + label + ":;\n";
}

std::string Block::jump() {
  std::vector<Jump> jumps = scope_.jumps;
  std::erase_if(jumps, [&](const Jump &jump) { return jump.needsWholeGroup && !scope_.hasWholeGroup; });
  if (jumps.empty()) return assignment();
  Jump chosen = dice_.among(jumps);
  Expressions control = expressions(chosen.needsWholeGroup ? Varies::Group : anyVariation());
  // A return that is often taken would leave the rest of the kernel untried.
  bool isRare = chosen.statement.find("return") != std::string::npos;
  return format("if ({}{}) {}\n", control.condition(), isRare ? " && " + control.condition(0) : "", chosen.statement);
}

std::string Block::exchange() {
  std::string barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
  if (dice_.percent(20)) return barrier;
  Scope scope = inner(anyVariation());
  scope.writesLocalMemory = true;
  scope.jumps.clear();
  std::string first = Block(draft_, scope).store(dice_.among(draft_.localArrays));
  return barrier + first + nested(scope) + barrier + observation({"localCounters", uintType, counterCount}) +
         assignment();
}

std::string Block::functionCall() {
  Scope scope = inner(anyVariation());
  scope.indices.clear();
  scope.jumps = {{"return hash;", scope.hasWholeGroup}};
  scope.storage = {{"value", dice_.among(draft_.types)}};
  std::string parameters = scope.storage[0].type.name() + " value";
  std::string arguments = expressions().value(scope.storage[0].type);
  if (auto arrays = privateArrays(); !arrays.empty()) {
    Storage array = dice_.among(arrays);
    parameters += format(", {} *array", array.type.name());
    arguments += ", " + array.name;
    scope.storage.push_back({"array", array.type, array.length});
  }
  std::string name = draft_.freshName("function"), body = Block(draft_, scope).write(1, 4);
  draft_.definitions += format("{}uint {}(PARAMETERS, uint hash, {}) {{\n  IDS\n{}  return hash;\n}}\n",
                               dice_.percent(30) ? "__attribute__((noinline)) " : "", name, parameters, indented(body));
  return format("hash = {}(ARGUMENTS, hash, {});\n", name, arguments);
}

Varies Block::anyVariation() {
  if (scope_.hasWholeGroup && !draft_.localArrays.empty() && dice_.percent(25)) return Varies::Group;
  return dice_.among({Varies::Group, Varies::Group, Varies::X, Varies::Y, Varies::Item, Varies::Item, Varies::Item});
}

Scope Block::inner(Varies varies) const {
  Scope scope = scope_;
  scope.hasWholeGroup &= varies == Varies::Group;
  ++scope.depth;
  return scope;
}

std::string Block::nested(Scope scope) {
  return format("{{\n{}}}\n", indented(Block(draft_, std::move(scope)).write(0, dice_.between(1, 4))));
}

std::vector<Storage> Block::privateArrays() const {
  std::vector<Storage> arrays = scope_.storage;
  std::erase_if(arrays, [](const Storage &storage) { return storage.length == 0 || !storage.member.empty(); });
  return arrays;
}

} // namespace weft::test
