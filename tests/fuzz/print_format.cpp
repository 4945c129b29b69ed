// The formats of printf, with arguments that may or may not fit them.
#include "devices/common/print_format.h"
#include "fuzzer.h"

#include <vector>

void fuzz(std::string_view bytes) {
  using weft::abi::PrintArgument;
  // The format ends at a zero. Each byte behind it is an argument of some type that OpenCL C has.
  std::string format(bytes.substr(0, bytes.find('\0')));
  std::vector<PrintArgument> arguments;
  for (uint8_t byte : bytes.substr(std::min(format.size() + 1, bytes.size()), 16)) {
    PrintArgument &argument = arguments.emplace_back(
        PrintArgument{static_cast<PrintArgument::Kind>(byte % 3), static_cast<uint16_t>(1 << (byte / 3 % 4)),
                      std::array<uint16_t, 6>{1, 2, 3, 4, 8, 16}[byte / 12 % 6]});
    bytes.copy(reinterpret_cast<char *>(argument.data.data()), argument.data.size());
  }
  auto text =
      weft::formatPrint(format.c_str(), arguments, [](uint64_t address) { return address % 2 ? "text" : nullptr; });
  if (format.find('%') == std::string::npos) insist(text == format);
}
