// What the readers of all formats share.
#pragma once

#include "tensor/state.h"
#include "weft/exchange.h"

#include <nlohmann/json_fwd.hpp>

#include <fstream>

namespace weft::tensor::detail {

/// No writer's header comes near this.
inline constexpr uint64_t maxHeaderBytes = 100'000'000;

/// A file, or an entry of an archive.
class Input {
public:
  virtual ~Input() = default;

  /// For messages, as in "model.npy with load_npy".
  const std::string &name() const { return name_; }
  uint64_t bytesLeft() const { return left_; }
  /// Throws before it allocates if there are not so many.
  std::string read(uint64_t size);
  /// A little-endian number.
  uint64_t readNumber(size_t size);
  void expect(bool holds, std::string_view defect) const { require(holds, "cannot load {}: {}", name_, defect); }

protected:
  Input(std::string name, uint64_t size) : name_(std::move(name)), left_(size) {}
  /// How many bytes it is safe to allocate before they have arrived.
  virtual uint64_t trustedBytes() const { return left_; }
  /// Returns how many it got, which is zero at the end.
  virtual size_t readSome(char *bytes, size_t size) = 0;

  const std::string name_;
  uint64_t left_;
};

class InputFile final : public Input {
public:
  InputFile(const char *operation, const std::filesystem::path &path);

  /// Enough of its first bytes to tell its kind.
  const std::string &start() const { return start_; }
  /// For a file that is not of the expected format. The message says what it is instead, or else has the defect.
  [[noreturn]] void refuseAsForeign(std::string_view defect) const;

private:
  size_t readSome(char *bytes, size_t size) override;

  std::ifstream stream_;
  std::string start_;
};

Tensor readNpy(Input &file, Device device);

/// From a list in the file's header.
Shape sizesOf(const Input &file, const nlohmann::json &list);

/// From a file's bytes. A truth value may be any byte there.
Tensor tensorOf(std::string bytes, DType dtype, const Shape &sizes, Device device);

} // namespace weft::tensor::detail
