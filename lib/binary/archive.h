// cereal archives over bytes in memory. Its own binary archive believes any length that it reads, so that a damaged
// one would allocate gigabytes.
#pragma once

#include "binary/module.h"

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <bit>
#include <string_view>

namespace weft {

static_assert(std::endian::native == std::endian::little, "Numbers are stored as they lie in memory");

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
public:
  explicit Writer(Bytes &bytes) : OutputArchive(this), bytes_(bytes) {}
  void write(const void *data, size_t size) { bytes_.append(static_cast<const char *>(data), size); }

private:
  Bytes &bytes_;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
public:
  explicit Reader(std::string_view bytes) : InputArchive(this), rest_(bytes) {}
  bool atEnd() const { return rest_.empty(); }
  void expect(uint64_t size) const {
    if (size > rest_.size()) throw cereal::Exception("a length exceeds the data");
  }
  void read(void *data, size_t size) {
    expect(size);
    rest_.remove_prefix(rest_.copy(static_cast<char *>(data), size));
  }

private:
  std::string_view rest_;
};

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

template <Arithmetic T> void save(Writer &writer, const T &value) { writer.write(&value, sizeof value); }
template <class T> void save(Writer &writer, const cereal::BinaryData<T> &data) { writer.write(data.data, data.size); }
template <class T> void save(Writer &writer, const cereal::NameValuePair<T> &pair) { writer(pair.value); }
template <class T> void save(Writer &writer, const cereal::SizeTag<T> &tag) { writer(tag.size); }

template <Arithmetic T> void load(Reader &reader, T &value) {
  // Most bytes are not a valid bool.
  std::conditional_t<std::is_same_v<T, bool>, uint8_t, T> stored{};
  reader.read(&stored, sizeof stored);
  value = stored;
}
template <class T> void load(Reader &reader, cereal::BinaryData<T> &data) { reader.read(data.data, data.size); }
template <class T> void load(Reader &reader, cereal::NameValuePair<T> &pair) { reader(pair.value); }
template <class T> void load(Reader &reader, cereal::SizeTag<T> &tag) {
  reader(tag.size);
  reader.expect(tag.size); // Every element takes at least a byte.
}

template <class... Values> Bytes pack(const Values &...values) {
  Bytes bytes;
  Writer writer(bytes);
  writer(values...);
  return bytes;
}

/// Gives nothing unless `bytes` hold exactly one `T`.
template <class T> std::optional<T> unpack(std::string_view bytes) {
  try {
    T value{};
    Reader reader(bytes);
    reader(value);
    return reader.atEnd() ? std::optional(std::move(value)) : std::nullopt;
  } catch (const cereal::Exception &) {
    return std::nullopt;
  }
}

} // namespace weft

CEREAL_SETUP_ARCHIVE_TRAITS(weft::Reader, weft::Writer)
