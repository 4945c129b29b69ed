#pragma once

#include "tensor/state.h"

#include <cstdio>
#include <filesystem>

namespace weft::tensor::detail {

/// Writes a draft, which takes the place of any old file at `commit`, and otherwise leaves nothing behind. Symbolic
/// links are followed, and the old file's owner and permissions carry over. A pipe or a device is written directly.
class OutputFile {
public:
  OutputFile(const char *operation, const std::filesystem::path &path);
  OutputFile(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void writeNumber(uint64_t value, size_t size) { write({reinterpret_cast<const char *>(&value), size}); }
  void write(const Tensor &tensor);
  void commit();

private:
  /// The cause is `errno`.
  void expect(bool holds) const;
  void inheritPermissions() const;

  const std::string name_;
  std::filesystem::path target_, draft_; ///< Both are empty if it is written directly.
  FILE *stream_ = nullptr;
};

} // namespace weft::tensor::detail
