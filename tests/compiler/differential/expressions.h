#pragma once

#include "draft.h"

#include <optional>

namespace weft::test {

/// Writes random expressions without side effects, each defined for all values of its operands.
class Expressions {
public:
  Expressions(Draft &draft, const Scope &scope, Varies varies)
      : draft_(draft), dice_(draft.dice), scope_(scope), varies_(varies) {}

  /// Has exactly this type.
  std::string value(Type type, int depth = 2);
  /// As `value`, but never a NaN, whose bits are up to the compiler.
  std::string storable(Type type);
  std::string condition(int depth = 2);
  /// From 0 to `limit` - 1.
  std::string index(int limit);

  /// The variable, or one of its elements.
  std::string place(const Storage &storage);
  /// The index of one of this work-item's own elements.
  std::string ownSlot(const Partition &partition);
  /// `width` components of a vector, all different if it has that many.
  std::string swizzle(Type vector, unsigned width);
  /// A uint that depends on all of the value.
  std::string fingerprint(const std::string &value, Type type);

private:
  std::string leaf(Type type);
  std::string literal(Type type);
  std::string input(Type type);
  std::optional<Storage> readable(Type type);
  std::string adapt(const std::string &value, Type from, Type to);
  std::string convert(const std::string &value, Type from, Type to);
  std::string conversionChain(Type type, int depth);
  static std::string reverseBytes(const std::string &value, Type type);
  std::string integerOperation(Type type, int depth);
  std::string realOperation(Type type, int depth);
  std::string division(Type type, int depth);
  std::string vectorLiteral(Type type);
  Index smallInteger();
  Index transform(const Index &base, const std::string &type);
  std::string call(const std::string &name, Type result, const std::string &parameters, const std::string &body,
                   const std::string &arguments);

  Draft &draft_;
  Dice &dice_;
  const Scope &scope_;
  Varies varies_;
};

} // namespace weft::test
