#pragma once

namespace weftc {

/// The work-items that widened code runs at once: `rows` rows in y, each of `columns` vectors of `lanes` in x.
struct Tile {
  unsigned lanes = 1;
  unsigned columns = 1;
  unsigned rows = 1;

  /// Work-items in one row.
  unsigned span() const { return lanes * columns; }
  unsigned items() const { return span() * rows; }
  bool operator==(const Tile &) const = default;
};

} // namespace weftc
