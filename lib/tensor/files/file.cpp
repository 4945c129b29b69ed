#include "tensor/files/file.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cstring>
#include <random>

namespace weft::tensor::detail {

InputFile::InputFile(const std::filesystem::path &path) : path_(path) {
  std::error_code error;
  left_ = std::filesystem::file_size(path, error);
  expect(!error, error.message());
  stream_.open(path, std::ios::binary);
  expect(stream_.is_open(), std::strerror(errno));
}

std::string InputFile::read(uint64_t size) {
  expect(size <= left_, "it is truncated");
  std::string bytes(size, '\0');
  expect(bool(stream_.read(bytes.data(), static_cast<std::streamsize>(size))), "reading it failed");
  left_ -= size;
  return bytes;
}

uint64_t InputFile::readNumber(size_t size) {
  uint64_t value = 0;
  read(size).copy(reinterpret_cast<char *>(&value), size);
  return value;
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), draft_(fmt::format("{}.{:08x}", path_.string(), std::random_device()())),
      stream_(std::fopen(draft_.c_str(), "wxe")) {
  expect(stream_);
}

OutputFile::~OutputFile() {
  std::fclose(stream_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::expect(bool holds) const {
  require(holds, "cannot save {}: {}", path_.string(), std::strerror(errno));
}

void OutputFile::write(std::string_view bytes) {
  expect(std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size());
}

void OutputFile::write(const Tensor &tensor) {
  std::string bytes(tensor.numel() * element_size(tensor.dtype()), '\0');
  tensor.read(tensor.dtype(), bytes.data(), tensor.numel());
  write(bytes);
}

void OutputFile::commit() {
  expect(std::fflush(stream_) == 0 && fsync(fileno(stream_)) == 0 && std::rename(draft_.c_str(), path_.c_str()) == 0);
  draft_.clear();
}

Shape sizesOf(const InputFile &file, const nlohmann::json &list) {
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
