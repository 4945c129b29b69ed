// The results as text, JSON and SVG.
#pragma once

#include "bench/results.h"

namespace weft::bench {

/// The table comes in pieces, so that each row can be printed as soon as it is measured.
std::string tableHead(const Results &results);
std::string tableRow(const Results &results, const Row &row);
/// Build times, the summaries and the cause of each failure.
std::string tableFoot(const Results &results);

std::string toJson(const Results &results);

/// A bar for each kernel's speed-up, on a logarithmic scale. Throws if no kernel has one.
std::string toChart(const Results &results);

} // namespace weft::bench
