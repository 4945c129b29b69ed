#include "devices/common/print_records.h"

#include "support/arithmetic.h"

#include <cstdio>
#include <cstring>

namespace weft::driver {
namespace {

using abi::PrintArgument;
using Words = std::span<const uint64_t>;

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

void print(Words record, const FindString &findString) {
  std::vector<PrintArgument> arguments = argumentsIn(record);
  if (arguments.empty()) return;
  uint64_t format = 0;
  std::memcpy(&format, arguments.front().data.data(), sizeof format);
  if (auto text = formatPrint(findString(format), std::span(arguments).subspan(1), findString))
    std::fwrite(text->data(), 1, text->size(), stdout);
}

} // namespace

void printRecords(Words records, const FindString &findString) {
  // The first record that did not fit left a size of zero.
  for (Words rest = records; !rest.empty();) {
    uint64_t length = rest.front() / sizeof(uint64_t);
    if (length == 0 || length > rest.size()) break;
    print(rest.subspan(1, length - 1), findString);
    rest = rest.subspan(length);
  }
  std::fflush(stdout);
}

} // namespace weft::driver
