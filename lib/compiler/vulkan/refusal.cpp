#include "compiler/vulkan/refusal.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/debug_info.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace weftc {
namespace {

/// A value that no line made, such as one that a pass has added, gets the first line among its nearest users.
const DILocation *lineOf(const Value &value) {
  SetVector<const Value *> values;
  values.insert(&value);
  const DILocation *first = nullptr;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t next = 0; next < values.size(); ++next) {
    const auto *step = dyn_cast<Instruction>(values[next]);
    const DILocation *place = step ? step->getDebugLoc().get() : nullptr;
    if (!place || !place->getLine())
      values.insert_range(values[next]->users());
    else if (!first || place->getLine() < first->getLine())
      first = place;
  }
  return first;
}

} // namespace

void refuse(const Instruction &step) {
  std::string construct;
  raw_string_ostream stream(construct);
  if (const auto *call = dyn_cast<CallInst>(&step))
    stream << "a call of '" << call->getCalledOperand()->getName() << "'";
  else
    stream << "'" << step.getOpcodeName() << "' of the type " << *step.getType();
  refuseValue(step, construct);
}

void refuseValue(const Value &value, const Twine &construct) {
  throw CompileError(placeOf(lineOf(value)) + ": a Vulkan shader cannot express " + construct);
}

} // namespace weftc
