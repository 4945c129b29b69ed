#include "expressions.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::test {

using fmt::format;

std::string Expressions::value(Type type, int depth) {
  if (depth == 0 || dice_.percent(15)) return leaf(type);
  auto operand = [&] { return value(type, depth - 1); };
  switch (dice_.below(11)) {
  case 0: return format("({})({} ? {} : {})", type.name(), condition(depth - 1), operand(), operand());
  case 1: return format("({})({} < {} ? {} : {})", type.name(), leaf(type), leaf(type), operand(), operand());
  case 2: {
    Type other = dice_.among(draft_.types);
    return adapt(value(other, depth - 1), other, type);
  }
  case 3: return type.isVector() ? vectorLiteral(type) : operand();
  case 4: return conversionChain(type, depth);
  default:
    return format("({})({})", type.name(), type.isReal() ? realOperation(type, depth) : integerOperation(type, depth));
  }
}

std::string Expressions::storable(Type type) {
  if (!type.isReal()) return value(type);
  return call("tame_" + type.name(), type, type.name() + " a", format("return a == a ? a : ({})7;", type.name()),
              value(type));
}

std::string Expressions::condition(int depth) {
  if (depth > 0 && dice_.percent(25))
    return format("({} {} {})", condition(depth - 1), dice_.among({"&&", "||", "&& !", "|| !"}), condition(depth - 1));
  const char *comparison = dice_.among({"<", "<=", ">", ">=", "==", "!="});
  switch (dice_.below(4)) {
  case 0: return format("(({} & {}) != 0)", value(uintType, depth / 2), dice_.among({1, 2, 3, 4, 8}));
  case 1: {
    Type type = dice_.among(draft_.types).element();
    return format("({} {} {})", value(type, depth / 2), comparison, leaf(type));
  }
  default: {
    Index compared = smallInteger();
    return format("({} {} {})", compared.text, comparison, dice_.below(compared.bound + 1));
  }
  }
}

std::string Expressions::index(int limit) {
  if (dice_.percent(15)) return format("{} % {}", value(uintType, dice_.below(2)), limit);
  std::string type = dice_.among({"int", "int", "uint", "size_t"});
  Index result = smallInteger();
  result.text = format("({}){}", type, result.text);
  for (int steps = dice_.below(3); steps > 0; --steps) result = transform(result, type);
  if (result.bound <= limit) return result.text;
  switch (dice_.below(3)) {
  case 0: return format("{} % {}", result.text, limit);
  case 1: return format("({} & {})", result.text, std::bit_floor<unsigned>(limit) - 1);
  default: return format("min(({0}){1}, ({0}){2})", type, result.text, limit - 1);
  }
}

std::string Expressions::place(const Storage &storage) {
  return storage.length == 0 ? storage.name : format("{}[{}]{}", storage.name, index(storage.length), storage.member);
}

std::string Expressions::ownSlot(const Partition &partition) {
  return partition.slots == 1 ? partition.first : format("{} + ({})", partition.first, index(partition.slots));
}

std::string Expressions::swizzle(Type vector, unsigned width) {
  if (vector.width == 2 * width && dice_.percent(50)) return dice_.among({".lo", ".hi", ".even", ".odd"});
  std::string result = ".s", unused;
  while (result.size() < 2 + width) {
    if (unused.empty()) unused.assign("0123456789abcdef", vector.width);
    int chosen = dice_.below(unused.size());
    result += unused[chosen];
    unused.erase(chosen, 1);
  }
  return result;
}

std::string Expressions::fingerprint(const std::string &value, Type type) {
  std::string body = type.isReal() ? format("a = a == a ? a : ({})7; ", type.name()) : "";
  body += format("{0} b = as_{0}(a); uint sum = 0;", type.asUnsigned().name());
  for (unsigned component = 0; component < type.width; ++component) {
    std::string part = type.isVector() ? format("b.s{:x}", component) : "b";
    body += type.bytes == 8 ? format(" sum = sum * 5 + (uint)({0} + ({0} >> 32) * 3);", part)
                            : format(" sum = sum * 5 + {};", part);
  }
  return call("print_" + type.name(), uintType, type.name() + " a", body + " return sum;", value);
}

std::string Expressions::leaf(Type type) {
  int choice = dice_.below(100);
  if (choice < 50)
    if (auto storage = readable(type)) return adapt(place(*storage), storage->type, type);
  if (choice < 70) return input(type);
  if (choice < 83) return format("({})({})({})", type.name(), type.element().name(), smallInteger().text);
  if (choice < 86 && varies_ != Varies::Group)
    return format("({})({})get_global_id({})", type.name(), type.element().name(), varies_ == Varies::Y ? 1 : 0);
  return literal(type);
}

std::string Expressions::literal(Type type) {
  std::string text = std::to_string(dice_.between(-3, 9));
  if (type.isReal())
    text = format("{} * 0.37f", text);
  else if (dice_.percent(30))
    text = format("{:#x}ul", dice_.among({dice_.bits(), uint64_t{1} << (8 * type.bytes - 1)}));
  return format("({})({})({})", type.name(), type.element().name(), text);
}

std::string Expressions::input(Type type) {
  std::string buffer = type.isReal() ? type.element().name() + "s" : "integers";
  auto pointer = [&](Type pointee) { return format("((global const {} *){})", pointee.name(), buffer); };
  if (type.isVector() && dice_.percent(50))
    return format("vload{}({}, {})", type.width, index(inputLength), pointer(type.element()));
  if (!dice_.percent(10)) return format("{}[{}]", pointer(type), index(inputLength));
  // Work-items that fail the guard hold a wild index.
  std::string wild = format("({} * {}u)", smallInteger().text, dice_.among({1, 300, 0x10000001}));
  return format("({0})({1} < {2} ? {3}[{1}] : ({0})1)", type.name(), wild, inputLength, pointer(type));
}

std::optional<Storage> Expressions::readable(Type type) {
  std::vector<Storage> choices;
  auto offer = [&](const Storage &storage) {
    if (isWithin(storage.varies, varies_)) choices.insert(choices.end(), storage.type == type ? 3 : 1, storage);
  };
  std::ranges::for_each(scope_.storage, offer);
  for (const Partition &array : draft_.localArrays)
    offer(scope_.writesLocalMemory ? Storage{format("{}[{}]", array.name, array.first), array.type}
                                   : Storage{array.name, array.type, array.length, "", Varies::Group});
  if (!draft_.localArrays.empty() && !scope_.writesLocalMemory)
    offer({"localCounters", uintType, counterCount, "", Varies::Group});
  return choices.empty() ? std::nullopt : std::optional(dice_.among(choices));
}

std::string Expressions::adapt(const std::string &value, Type from, Type to) {
  if (!from.isVector() && to.isVector()) return format("({})({})", to.name(), convert(value, from, to.element()));
  if (!from.isVector() || (from.width == to.width && dice_.percent(70))) return convert(value, from, to);
  return convert(format("({}){}", value, swizzle(from, to.width)), from.withWidth(to.width), to);
}

std::string Expressions::convert(const std::string &value, Type from, Type to) {
  if (from == to) return value;
  std::string conversion = to.isVector() ? "convert_" + to.name() : format("({})", to.name());
  if (!from.isReal() || to.isReal()) return format("{}({})", conversion, value);
  return call(format("{}_to_{}", from.name(), to.name()), to, from.name() + " a",
              format("a = fabs(a); return {0}(a < ({1})127 ? a : ({1})1);", conversion, from.name()), value);
}

/// Passes a value through integer types of any size, which the kernel need not otherwise use.
std::string Expressions::conversionChain(Type type, int depth) {
  Type from = anyInteger(dice_, type.width);
  std::string text = value(from, depth - 1);
  for (int steps = dice_.between(1, 2); steps > 0; --steps) {
    Type to = anyInteger(dice_, type.width);
    switch (dice_.below(8)) {
    case 0: text = format("convert_{}_sat({})", to.name(), text); break;
    case 1: text = format("convert_{}({})", to.name(), text); break;
    case 2:
      text = convert(format(fmt::runtime(from.isVector() ? "({} != ({})0)" : "({1})(bool)({0})"), text, from.name()),
                     from.isVector() ? from.asSigned() : from, to);
      break;
    case 3: text = convert(reverseBytes(text, from), from, to); break;
    default: text = convert(text, from, to);
    }
    from = to;
  }
  return convert(text, from, type);
}

/// Views the value as a vector of another length, if there is such a type.
std::string Expressions::reverseBytes(const std::string &value, Type type) {
  size_t size = type.size();
  if (type.width == 3 || size == 1 || size > 16) return value;
  return format("as_{}(as_uchar{}({}).s{})", type.name(), size, value, &"fedcba9876543210"[16 - size]);
}

std::string Expressions::integerOperation(Type type, int depth) {
  auto operand = [&] { return value(type, depth - 1); };
  switch (dice_.below(9)) {
  case 0: return format("{} {} {}", operand(), dice_.among({"&", "|", "^", "^ ~", ">>"}), operand());
  case 1: return format("{}({}, {})", dice_.among({"min", "max"}), operand(), operand());
  case 2: return division(type, depth);
  default: break;
  }
  // Only unsigned arithmetic may wrap, and small scalars would be promoted to int.
  const char *operation = dice_.among({"+", "+", "-", "*", "^", "<<"});
  if (type.isVector())
    return format("as_{0}(as_{1}({2}) {3} as_{1}({4}))", type.name(), type.asUnsigned().name(), operand(), operation,
                  operand());
  return format("({0}){1} {2} ({0}){3}", type.bytes == 8 ? "ulong" : "uint", operand(), operation, operand());
}

std::string Expressions::division(Type type, int depth) {
  bool isRemainder = dice_.percent(50);
  char operation = isRemainder ? '%' : '/';
  std::string dividend = value(type, depth - 1), name = type.name();
  if (dice_.percent(30)) return format("{} {} ({}){}", dividend, operation, name, dice_.between(1, 17));
  std::string divisor = value(type, depth - 1);
  if (type.isVector()) return format("{0} {1} (({2} & ({3})15) + ({3})1)", dividend, operation, divisor, name);
  return call((isRemainder ? "remainder_" : "quotient_") + name, type, format("{0} a, {0} b", name),
              format("if (b == 0 || b == ({})-1) return a; return a {} b;", name, operation),
              format("{}, {}", dividend, divisor));
}

/// Only operations that are correctly rounded.
std::string Expressions::realOperation(Type type, int depth) {
  auto operand = [&] { return value(type, depth - 1); };
  switch (dice_.below(8)) {
  case 0: return format("{}({})", dice_.among({"fabs", "floor", "sqrt", "-"}), operand());
  case 1: return format("fma({}, {}, {})", operand(), leaf(type), operand());
  case 2: return format("{} * {} + {}", operand(), leaf(type), operand());
  default: return format("{} {} {}", operand(), dice_.among({"+", "+", "-", "*", "/"}), operand());
  }
}

std::string Expressions::vectorLiteral(Type type) {
  std::string parts;
  for (unsigned left = type.width; left > 0;) {
    unsigned width = std::min(std::bit_floor(left), std::max(type.width / dice_.among({2, 4}), 1U));
    parts += (parts.empty() ? "" : ", ") + leaf(type.withWidth(width));
    left -= width;
  }
  return format("(({})({}))", type.name(), parts);
}

Index Expressions::smallInteger() {
  std::vector<Index> choices;
  for (const Index &id : draft_.ids)
    if (isWithin(id.varies, varies_)) choices.insert(choices.end(), id.varies == Varies::Group ? 1 : 3, id);
  for (const Index &counter : scope_.indices)
    if (isWithin(counter.varies, varies_)) choices.insert(choices.end(), 4, counter);
  return dice_.among(choices);
}

Index Expressions::transform(const Index &base, const std::string &type) {
  const auto &[text, bound, varies] = base;
  int step = dice_.between(1, 5);
  switch (dice_.below(11)) {
  case 0: return {format("({} + {})", text, step), bound + step};
  case 1: return {format("({} * {})", text, step), bound * step};
  case 2: return {format("({} - {})", bound - 1, text), bound};
  case 3: return {format("({} << {})", text, step), bound << step};
  case 4: return {format("({} {} {})", text, dice_.among({">>", "/", "%"}), step), bound};
  case 5: return {format("({} ^ {})", text, step), bound + 8};
  case 6: return {format("({})clamp((int){} - {}, 0, {})", type, text, step, dice_.below(bound)), bound};
  // These two wrap around in the middle of a vector of work-items.
  case 7: return {format("({})(uchar)({} + {})", type, text, 256 - step), 256};
  case 8: return {format("({})(((uint){} - {}) % 1000)", type, text, step), 1000};
  default: {
    Index other = smallInteger();
    int stride = dice_.among({1, bound});
    if (int64_t{other.bound} * stride > 1'000'000) return base;
    return {format("(({}){} * {} + {})", type, other.text, stride, text), other.bound * stride + bound};
  }
  }
}

std::string Expressions::call(const std::string &name, Type result, const std::string &parameters,
                              const std::string &body, const std::string &arguments) {
  draft_.helpers.emplace(name, format("{} {}({}) {{ {} }}\n", result.name(), name, parameters, body));
  return format("{}({})", name, arguments);
}

} // namespace weft::test
