// Errors that a kernel finds in its data, such as a class that does not exist. Waiting for each check would stall the
// stream, so the kernel writes the first fault to a small buffer of the stream, which the host reads when it next
// waits.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace weft::tensor::detail {

struct Block;
struct StreamState;
struct FaultReport;

struct FaultMessage {
  std::string format; ///< With {0} for the bad value and {1} for its position.
  bool isAboutIndex = false;

  [[noreturn]] void raise(int64_t value, int64_t position) const;
};

/// By their identifiers, which are not zero.
using FaultMessages = std::map<int64_t, FaultMessage>;
using FaultReports = std::vector<std::shared_ptr<FaultReport>>;

/// A stream's share. The engine's lock guards it.
struct Faults {
  /// Three `long`s: a message's identifier, or zero if there is no fault; the bad value; and its position.
  std::shared_ptr<Block> record;
  FaultMessages expected; ///< Of the checks that were launched since the record was last read.
  FaultReports reports;   ///< Reads of this record, and of the records of streams that this one has waited for.
};

/// Announces a check that the caller is about to launch, and returns the identifier that its kernel is to write.
int64_t expectFault(StreamState &stream, const FaultMessage &message);

/// Keeps the list short in a loop that never waits: of the reports that have arrived, only the first fault matters.
void dropSettled(FaultReports &reports);

/// Starts to read the record if a check may have written it, and returns all that has not been thrown. Needs the lock.
FaultReports collectFaults(StreamState &stream);

/// Throws the first fault, and forgets the others. Call it without the lock, after waiting for the stream.
void throwFault(const FaultReports &reports);

/// Waits for what has been enqueued, and throws its first failure or fault. Call it without the lock.
void waitFor(StreamState &stream);

} // namespace weft::tensor::detail
