#include "devices/cuda/printer.h"

#include "devices/common/print_format.h"
#include "devices/cuda/memory.h"

#include <cstdio>
#include <cstring>

namespace weft::cuda {
namespace {

using abi::PrintArgument;
using Words = std::span<const uint64_t>;

constexpr uint64_t countBytes = sizeof(uint64_t);

/// A kernel with a wild pointer can write anything into a record. The list then ends early.
std::vector<PrintArgument> argumentsIn(Words record) {
  std::vector<PrintArgument> arguments;
  while (!record.empty()) {
    PrintArgument argument{};
    std::memcpy(&argument, record.data(), sizeof(uint64_t));
    size_t size = size_t{argument.elementBytes} * argument.elements, words = 1 + divideUp(size, sizeof(uint64_t));
    if (size > argument.data.size() || words > record.size()) break;
    std::memcpy(argument.data.data(), record.data() + 1, size);
    arguments.push_back(argument);
    record = record.subspan(words);
  }
  return arguments;
}

void print(Words record, const Code &code) {
  std::vector<PrintArgument> arguments = argumentsIn(record);
  if (arguments.empty()) return;
  Address format = 0;
  std::memcpy(&format, arguments.front().data.data(), sizeof format);
  auto findString = [&](uint64_t address) { return code.stringAt(address); };
  if (auto text = formatPrint(findString(format), std::span(arguments).subspan(1), findString))
    std::fwrite(text->data(), 1, text->size(), stdout);
}

} // namespace

bool Printer::run(const Code &code, const driver::Launch &launch) {
  if (!records_) records_ = gpu_.memory().allocate(countBytes + abi::printRecordBytes);
  check(api().memsetD8Async(records_->address(), 0, countBytes + abi::printRecordBytes, stream_),
        "clear printf's buffer");
  code.enqueue(launch, stream_, records_->address());

  const uint64_t wanted = download(0, countBytes).front(), used = std::min(wanted, abi::printRecordBytes);
  std::vector<uint64_t> words = download(countBytes, roundUp(used, sizeof(uint64_t)));
  // The first record that did not fit left a size of zero.
  for (Words rest = words; !rest.empty();) {
    uint64_t length = rest.front() / sizeof(uint64_t);
    if (length == 0 || length > rest.size()) break;
    print(rest.subspan(1, length - 1), code);
    rest = rest.subspan(length);
  }
  std::fflush(stdout);
  return used == wanted;
}

std::vector<uint64_t> Printer::download(uint64_t offset, uint64_t size) {
  std::vector<uint64_t> words(size / sizeof(uint64_t));
  transfers_.stage(Region::linear(records_->address() + offset, size), Region::linear(addressOf(words.data()), size),
                   false);
  return words;
}

} // namespace weft::cuda
