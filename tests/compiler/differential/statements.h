#pragma once

#include "expressions.h"

namespace weft::test {

/// Writes one block of random statements, which fold what they compute into the variable `hash`.
class Block {
public:
  Block(Draft &draft, Scope scope) : draft_(draft), dice_(draft.dice), scope_(std::move(scope)) {}

  /// Without braces. Stops early when the kernel's allowance of statements is spent.
  std::string write(int variables, int statements);

private:
  std::string statement();

  std::string declareVariable();
  std::string declareArray();
  std::string declareRecords();
  std::string passRecord();
  std::string readTable();
  std::string declarePointer();
  std::string assignment();
  std::string observation(const Storage &storage);
  std::string store(const Partition &partition);
  std::string atomic();
  std::string lockedUpdate();

  std::string branch();
  std::string selection();
  std::string loop();
  std::string sweep();
  std::string neighbours();
  std::string orderedLoop();
  std::string irreducibleLoop();
  std::string pureCalls();
  std::string labelledBlock();
  std::string jump();
  std::string exchange();
  std::string functionCall();

  Varies anyVariation();
  Expressions expressions(Varies varies) { return {draft_, scope_, varies}; }
  Expressions expressions() { return expressions(anyVariation()); }
  /// The scope of a block that is entered on a condition that varies so.
  Scope inner(Varies varies) const;
  std::string nested(Scope scope);
  std::vector<Storage> privateArrays() const;

  Draft &draft_;
  Dice &dice_;
  Scope scope_;
};

} // namespace weft::test
