// Instructions that branch, call or wait.
#include "cuda/stand_in/thread.h"

namespace stand_in {
namespace {

Step decodeCall(const Statement &statement, const Module &module) {
  bool hasResult = statement[0].index == Operand::Frame;
  const Function &callee = module.functions.at(statement[hasResult].offset);
  std::vector<Operand> arguments;
  if (statement.operands.size() > hasResult + 1U) arguments = statement.operands.back();
  return [&callee, result = statement[0], arguments](Thread &thread) { thread.call(callee, result, arguments); };
}

Step waitAt(Meeting::Kind kind, Operand mask = {}, Operand result = {}, Operand value = {}, Operand lane = {}) {
  return [=](Thread &thread) {
    auto word = [&](Operand operand) { return static_cast<uint32_t>(thread.read(operand)); };
    thread.wait({kind, word(mask), word(value), word(lane), result});
  };
}

Step decodeReduction(Statement &s) {
  using Combine = uint32_t (*)(uint32_t, uint32_t);
  static constexpr std::array<Combine, 8> operations{
      [](uint32_t a, uint32_t b) { return a + b; },
      [](uint32_t a, uint32_t b) { return a & b; },
      [](uint32_t a, uint32_t b) { return a | b; },
      [](uint32_t a, uint32_t b) { return a ^ b; },
      [](uint32_t a, uint32_t b) { return std::min(a, b); },
      [](uint32_t a, uint32_t b) { return std::max(a, b); },
      [](uint32_t a, uint32_t b) { return static_cast<int32_t>(a) < static_cast<int32_t>(b) ? a : b; },
      [](uint32_t a, uint32_t b) { return static_cast<int32_t>(a) < static_cast<int32_t>(b) ? b : a; }};
  size_t index = s.takeOneOf({"add", "and", "or", "xor", "min", "max"});
  if (index >= 4 && s.types.at(0).kind == 's') index += 2;
  return [wait = waitAt(Meeting::Kind::Reduction, s[2], s[0], s[1]), combine = operations.at(index)](Thread &thread) {
    wait(thread);
    thread.meeting.combine = combine;
  };
}

Step decodeWait(Statement &s) {
  using enum Meeting::Kind;
  if (s.name == "bar" && s.take("sync")) return s.take("warp") ? waitAt(WarpBarrier, s[0]) : waitAt(Barrier);
  if (s.name == "redux" && s.take("sync")) return decodeReduction(s);
  if (s.name == "vote" && s.take("sync") && s.take("ballot")) return waitAt(Vote, s[2], s[0], s[1]);
  if (s.name == "shfl" && s.take("sync") && s.take("idx") && s[3].offset == warpSize - 1)
    return waitAt(Shuffle, s[4], s[0], s[1], s[2]);
  return {};
}

} // namespace

Step decodeControl(Statement &statement, const Module &module) {
  const std::string &name = statement.name;
  statement.take("uni");
  if (name == "bra") return [label = statement[0]](Thread &thread) { thread.jump(label); };
  if (name == "brx" && statement.take("idx"))
    return [index = statement[0], table = statement[1].offset](Thread &thread) {
      thread.jump(thread.frames.back().function->branches.at(table).at(thread.read(index, {'u', 32})));
    };
  if (name == "call") return decodeCall(statement, module);
  if (name == "ret") return &Thread::leave;
  if (name == "trap" || name == "exit") return [](Thread &) { fail(Result::LaunchFailed, "unreachable code ran"); };
  if (name == "fence" || name == "membar") {
    // One thread runs at a time, so memory is always in order.
    statement.modifiers.clear();
    return [](Thread &) {};
  }
  return decodeWait(statement);
}

} // namespace stand_in
