#pragma once

#include <string>

namespace weft::tensor::detail {

/// Puts the macros for blocked summation before a kernel. One running `float` stops growing at 2^24 ones, and loses
/// digits long before. So a long sum is cut into parts that each start from zero, and the parts into runs likewise.
///
/// `SUM(total, j, first, end, term)` adds `term` to `total`, of type T, for each `j` from `first` up to `end`.
/// EACH_RUN, EACH_PART and EACH_TERM are its three loops, for a kernel with sums of another form. Each has its own
/// counter: a CPU would not widen the kernel if the inner loop handed its counter to the outer ones.
inline std::string withBlockedSums(std::string_view kernel) {
  return std::string(R"(
#define PART_TERMS 256
#define RUN_TERMS (256 * PART_TERMS)
#define EACH_RUN(first, end) for (long runStart = (first); runStart < (end); runStart += RUN_TERMS)
#define EACH_PART(end) for (long partStart = runStart; partStart < min(runStart + RUN_TERMS, (long)(end)); partStart += PART_TERMS)
#define EACH_TERM(j, end) for (long j = partStart; j < min(partStart + PART_TERMS, (long)(end)); j++)
#define SUM(total, j, first, end, term) \
  if ((end) - (first) <= PART_TERMS) { \
    for (long j = (first); j < (end); j++) total += term; \
  } else EACH_RUN(first, end) { \
    T run = 0; \
    EACH_PART(end) { \
      T part = 0; \
      EACH_TERM(j, end) part += term; \
      run += part; \
    } \
    total += run; \
  }
)")
      .append(kernel);
}

} // namespace weft::tensor::detail
