#pragma once

#include "tensor/state.h"
#include "weft/exchange.h"

#include <nlohmann/json_fwd.hpp>

#include <fstream>

namespace weft::tensor::detail {

/// No writer's header comes near this.
inline constexpr uint64_t maxHeaderBytes = 100'000'000;

class InputFile {
public:
  explicit InputFile(const std::filesystem::path &path);

  uint64_t bytesLeft() const { return left_; }
  /// Throws before it allocates if there are not so many.
  std::string read(uint64_t size);
  /// A little-endian number.
  uint64_t readNumber(size_t size);
  void expect(bool holds, std::string_view defect) const { require(holds, "cannot load {}: {}", path_, defect); }

private:
  const std::string path_;
  std::ifstream stream_;
  uint64_t left_ = 0;
};

/// Takes the place of any old file at `commit`, and otherwise leaves nothing behind.
class OutputFile {
public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void writeNumber(uint64_t value, size_t size) { write({reinterpret_cast<const char *>(&value), size}); }
  void write(const Tensor &tensor);
  void commit();

private:
  void expect(bool holds) const;

  const std::filesystem::path path_;
  std::string draft_;
  FILE *stream_ = nullptr;
};

/// From a list in the file's header.
Shape sizesOf(const InputFile &file, const nlohmann::json &list);

/// From a file's bytes. A truth value may be any byte there.
Tensor tensorOf(std::string bytes, DType dtype, const Shape &sizes, Device device);

} // namespace weft::tensor::detail
