// What clCreateProgramWithBinary reads.
#include "binary/checksum.h"
#include "binary/program_binary.h"
#include "fuzzer.h"
#include "support/error.h"

namespace {

void probe(std::string_view bytes) {
  weft::Bytes again;
  try {
    again = weft::encodeBinary(weft::decodeBinary(bytes));
  } catch (const weft::Error &error) {
    return insist(error.code() == CL_INVALID_BINARY);
  }
  insist(weft::encodeBinary(weft::decodeBinary(again)) == again);
}

} // namespace

void fuzz(std::string_view bytes) {
  constexpr size_t checksumStart = 12, checksumEnd = 44;
  probe(bytes);
  if (bytes.size() >= checksumEnd)
    probe(std::string(bytes.substr(0, checksumStart)) + weft::withChecksum(bytes.substr(checksumEnd)));
}
