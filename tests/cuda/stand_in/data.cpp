// Instructions that move bits between registers and memory.
#include "cuda/stand_in/thread.h"

#include <cstring>

namespace stand_in {
namespace {

Space takeSpace(Statement &statement) {
  return statement.take("param") ? Space::Local : Space(statement.takeOneOf({"global", "shared", "local"}));
}

Space takeAccess(Statement &statement) {
  statement.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  statement.takeOneOf({"cta", "gpu", "sys"});
  statement.takeOneOf({"v2", "v4", "v8"});
  statement.take("nc");
  return takeSpace(statement);
}

uint64_t load(const std::byte *bytes, Type type) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, type.bits / 8);
  return type.extend(value);
}

void store(std::byte *bytes, Type type, uint64_t value) { std::memcpy(bytes, &value, type.bits / 8); }

Step decodeLoad(Statement &s) {
  return [space = takeAccess(s), type = s.types.at(0), results = s.operands.at(0), address = s[1]](Thread &thread) {
    const std::byte *bytes = thread.reach(space, thread.read(address), results.size() * type.bits / 8);
    for (Operand result : results) thread.write(result, load(std::exchange(bytes, bytes + type.bits / 8), type));
  };
}

Step decodeStore(Statement &s) {
  return [space = takeAccess(s), type = s.types.at(0), address = s[0], values = s.operands.at(1)](Thread &thread) {
    std::byte *bytes = thread.reach(space, thread.read(address), values.size() * type.bits / 8);
    for (Operand value : values) store(std::exchange(bytes, bytes + type.bits / 8), type, thread.read(value));
  };
}

/// In single precision, it flushes denormals.
uint64_t atomicSum(uint64_t a, uint64_t b, unsigned bits) {
  if (bits == 64) return std::bit_cast<uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  auto flush = [](uint32_t value) { return value & 0x7f800000 ? value : value & 0x80000000; };
  return flush(std::bit_cast<uint32_t>(std::bit_cast<float>(flush(a)) + std::bit_cast<float>(flush(b))));
}

Step decodeAtomic(Statement &s) {
  Space space = takeAccess(s);
  Type type = s.types.at(0);
  size_t operation = s.takeOneOf({"add", "and", "or", "xor", "min", "max", "exch", "cas"});
  if (type.kind == 'f' && (operation != 0 || type.bits == 16)) return {};
  return [=, result = s[0], address = s[1], first = s[2], second = s[3]](Thread &thread) {
    Address place = thread.read(address);
    if (space == Space::Local || spaceOf(place) == Space::Local) fail(Result::IllegalAddress, "an atomic is local");
    std::byte *bytes = thread.reach(space, place, type.bits / 8);
    uint64_t old = load(bytes, type), a = thread.read(first, type), b = thread.read(second, type);
    bool isLess = type.kind == 's' ? static_cast<int64_t>(old) < static_cast<int64_t>(a) : old < a;
    std::array outcomes{old + a, old & a, old | a, old ^ a, isLess ? old : a, isLess ? a : old, a, old == a ? b : old};
    store(bytes, type, type.kind == 'f' ? atomicSum(old, a, type.bits) : outcomes.at(operation));
    thread.write(result, old);
  };
}

/// Either side may be a list of the parts of the other.
Step decodeMove(const Statement &s) {
  const std::vector<Operand> &results = s.operands.at(0), &parts = s.operands.at(1);
  if (results.size() == parts.size()) return [to = s[0], from = s[1]](Thread &t) { t.write(to, t.read(from)); };
  Type part{'b', static_cast<unsigned>(s.types.at(0).bits / std::max(results.size(), parts.size()))};
  return [=](Thread &thread) {
    uint64_t whole = parts.size() == 1 ? thread.read(parts[0]) : 0;
    for (size_t index = 0; index < parts.size(); ++index) whole |= thread.read(parts[index], part) << index * part.bits;
    for (size_t index = 0; index < results.size(); ++index) thread.write(results[index], whole >> index * part.bits);
  };
}

Step decodeSpaceCast(Statement &s) {
  bool isFromGeneric = s.take("to");
  Space space = takeSpace(s);
  Address window = space == Space::Shared ? sharedWindow : space == Space::Local ? localWindow : 0;
  return [shift = isFromGeneric ? -window : window, to = s[0], from = s[1]](Thread &thread) {
    thread.write(to, thread.read(from) + shift);
  };
}

/// The target is spoilt at once, and gets its bytes as late as it may.
Step decodeAsyncCopy(Statement &s) {
  if (s.take("commit_group"))
    return [](Thread &thread) { thread.copyGroups.push_back(std::exchange(thread.copies, {})); };
  if (s.take("wait_group"))
    return [left = s[0].offset](Thread &thread) {
      for (; thread.copyGroups.size() > left; thread.copyGroups.pop_front())
        for (const auto &[target, bytes] : thread.copyGroups.front()) std::ranges::copy(bytes, target);
    };
  if (s.takeOneOf({"ca", "cg"}) > 1 || !s.take("shared") || !s.take("global") || s.operands.size() != 4) return {};
  return [to = s[0], from = s[1], size = s[2].offset, wanted = s[3]](Thread &thread) {
    std::byte *target = thread.reach(Space::Shared, thread.read(to), size);
    const uint64_t start = thread.read(from), count = thread.read(wanted, {'u', 32});
    if (count > size || start % size)
      fail(Result::MisalignedAddress, "{} of {} bytes cannot be copied from {:#x}", count, size, start);
    std::vector<std::byte> &bytes = thread.copies.emplace_back(target, size).second;
    for (uint64_t index = 0; index < count; ++index) bytes[index] = *thread.reach(Space::Global, start + index, 1);
    std::fill_n(target, size, std::byte{0xFF});
  };
}

} // namespace

Step decodeData(Statement &s) {
  if (s.name == "ld") return decodeLoad(s);
  if (s.name == "st") return decodeStore(s);
  if (s.name == "atom") return decodeAtomic(s);
  if (s.name == "cp" && s.take("async")) return decodeAsyncCopy(s);
  if (s.name == "mov") return decodeMove(s);
  if (s.name == "cvta") return decodeSpaceCast(s);
  if (s.name == "isspacep")
    return [space = takeSpace(s), to = s[0], from = s[1]](Thread &t) { t.write(to, spaceOf(t.read(from)) == space); };
  if (s.name == "selp")
    return [to = s[0], a = s[1], b = s[2], c = s[3]](Thread &t) { t.write(to, t.read(t.read(c) & 1 ? a : b)); };
  return {};
}

} // namespace stand_in
