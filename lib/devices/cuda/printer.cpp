#include "devices/cuda/printer.h"

#include "devices/common/print_records.h"
#include "devices/cuda/memory.h"

namespace weft::cuda {
namespace {

constexpr uint64_t countBytes = sizeof(uint64_t);

} // namespace

bool Printer::run(const Code &code, const driver::Launch &launch) {
  if (!records_) records_ = gpu_.memory().allocate(countBytes + abi::printRecordBytes);
  check(api().memsetD8Async(records_->address(), 0, countBytes + abi::printRecordBytes, stream_),
        "clear printf's buffer");
  code.enqueue(launch, stream_, records_->address());

  const uint64_t wanted = download(0, countBytes).front(), used = std::min(wanted, abi::printRecordBytes);
  std::vector<uint64_t> words = download(countBytes, roundUp(used, sizeof(uint64_t)));
  driver::printRecords(words, [&](uint64_t address) { return code.stringAt(address); });
  return used == wanted;
}

std::vector<uint64_t> Printer::download(uint64_t offset, uint64_t size) {
  std::vector<uint64_t> words(size / sizeof(uint64_t));
  transfers_.stage(Region::linear(records_->address() + offset, size), Region::linear(addressOf(words.data()), size),
                   false);
  return words;
}

} // namespace weft::cuda
