#include "tensor/files/file.h"

#include "tensor/files/foreign.h"

#include <nlohmann/json.hpp>

#include <cstring>

namespace weft::tensor::detail {

std::string Input::read(uint64_t size) {
  expect(size <= left_, "it is truncated");
  std::string bytes;
  for (size_t filled = 0; filled < size;) {
    if (filled == bytes.size()) bytes.resize(std::min(size, std::max(trustedBytes(), 4 * filled)));
    size_t count = readSome(&bytes[filled], bytes.size() - filled);
    expect(count > 0, "it is truncated, or reading it failed");
    filled += count;
  }
  left_ -= size;
  return bytes;
}

uint64_t Input::readNumber(size_t size) {
  uint64_t value = 0;
  read(size).copy(reinterpret_cast<char *>(&value), size);
  return value;
}

InputFile::InputFile(const char *operation, const std::filesystem::path &path)
    : Input(fmt::format("{} with {}", path.string(), operation), 0) {
  std::error_code error;
  left_ = std::filesystem::file_size(path, error);
  expect(!error, error.message());
  stream_.open(path, std::ios::binary);
  expect(stream_.is_open(), std::strerror(errno));
  start_.resize(std::min<uint64_t>(left_, 256));
  expect(stream_.read(start_.data(), std::ssize(start_)) && stream_.seekg(0), "reading it failed");
}

size_t InputFile::readSome(char *bytes, size_t size) {
  return stream_.read(bytes, static_cast<std::streamsize>(size)).gcount();
}

void InputFile::refuseAsForeign(std::string_view defect) const {
  std::string_view kind = identifyFile(start_);
  fail("cannot load {}: {}", name_, kind.empty() ? defect : kind);
}

Shape sizesOf(const Input &file, const nlohmann::json &list) {
  file.expect(list.is_array() && std::ranges::all_of(list, &nlohmann::json::is_number_unsigned),
              "a shape is not a list of sizes");
  try {
    countOf(list.get<Shape>());
  } catch (const Error &error) {
    file.expect(false, error.what());
  }
  return list.get<Shape>();
}

Tensor tensorOf(std::string bytes, DType dtype, const Shape &sizes, Device device) {
  if (dtype == DType::Bool) std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, 1);
  return from_bytes(std::as_bytes(std::span(bytes)), dtype, sizes, {.device = device});
}

} // namespace weft::tensor::detail
