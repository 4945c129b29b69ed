#include "cuda/stand_in/thread.h"

#include <cstring>

namespace stand_in {
namespace {

constexpr uint64_t frameAlignment = 256;

} // namespace

std::byte *Thread::reach(Space space, Address address, size_t size) {
  if (address & (size - 1)) fail(Result::MisalignedAddress, "{} bytes at {:#x} are misaligned", size, address);
  if (space == Space::Generic) {
    space = spaceOf(address);
    if (space != Space::Global) address &= UINT32_MAX;
  }
  if (space == Space::Global) return launch->memory->reach(launch->gpu, address, size);
  std::span<std::byte> bytes = space == Space::Shared ? shared : local;
  if (address >= bytes.size() || size > bytes.size() - address)
    fail(Result::IllegalAddress, "{:#x} is outside {} memory", address, space == Space::Shared ? "shared" : "local");
  return &bytes[address];
}

void Thread::enter(const Function &function, size_t firstRegister, uint64_t address) {
  frames.push_back({&function, firstRegister, address});
  allRegisters.resize(std::max(allRegisters.size(), firstRegister + function.registers));
  local.resize(address + function.frameBytes, std::byte{0xA5});
  registers = &allRegisters[firstRegister];
  std::copy_n(allRegisters.begin(), firstRegister ? Operand::FirstFree : 0U, registers);
  registers[Operand::Frame] = address;
  next = function.instructions.data();
}

void Thread::start(const std::array<unsigned, 3> &threadId, const std::array<unsigned, 3> &blockId) {
  state = State::Running;
  local = launch->parameters;
  enter(*launch->kernel, 0, 0);
  std::ranges::copy(threadId, registers + Operand::ThreadId);
  std::ranges::copy(launch->block, registers + Operand::BlockSize);
  std::ranges::copy(blockId, registers + Operand::BlockId);
  std::ranges::copy(launch->grid, registers + Operand::GridSize);
}

void Thread::jump(Operand label) {
  const Function &function = *frames.back().function;
  next = &function.instructions.at(function.labels[label.offset]);
}

void Thread::call(const Function &callee, Operand result, std::span<const Operand> arguments) {
  frames.back().next = next;
  frames.back().result = result;
  Frame caller = frames.back();
  enter(callee, caller.firstRegister + caller.function->registers, (local.size() + frameAlignment) & -frameAlignment);
  for (size_t index = 0; index < arguments.size(); ++index) {
    auto [offset, size] = callee.parameters.at(index);
    std::memcpy(&local[frames.back().address + offset], &local[caller.address + arguments[index].offset], size);
  }
}

void Thread::leave() {
  Frame callee = frames.back();
  frames.pop_back();
  if (frames.empty()) {
    state = State::Exited;
    return;
  }
  const Frame &caller = frames.back();
  for (auto [offset, size] : callee.function->results)
    std::memcpy(&local[caller.address + caller.result.offset], &local[callee.address + offset], size);
  local.resize(caller.address + caller.function->frameBytes);
  registers = &allRegisters[caller.firstRegister];
  next = caller.next;
}

} // namespace stand_in
