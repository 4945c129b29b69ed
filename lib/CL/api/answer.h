#pragma once

#include "devices/capabilities.h"
#include "support/error.h"

#include <fmt/format.h>

#include <cstring>
#include <span>
#include <type_traits>

namespace weft {

/// Where a `clGet*Info` call wants its value. Callers name the type that the specification gives.
class Answer {
public:
  Answer(size_t capacity, void *value, size_t *size) : capacity_(capacity), value_(value), size_(size) {}

  template <class T> void set(const std::type_identity_t<T> &value) const { setArray<T>({&value, 1}); }

  template <class T> void setArray(std::span<const std::type_identity_t<T>> values) const {
    if (void *target = reserve(values.size_bytes()); target && !values.empty())
      std::memcpy(target, static_cast<const void *>(values.data()), values.size_bytes());
  }

  /// A list of that one value, or an empty one.
  template <class T> void setIf(bool isListed, const std::type_identity_t<T> &value) const {
    setArray<T>({&value, isListed});
  }

  void setText(const std::string &text) const { setArray<char>({text.c_str(), text.size() + 1}); }

  /// The `name` of each item, in one string.
  template <class Items> void setNames(const Items &items, std::string_view separator) const {
    std::vector<std::string_view> names;
    names.reserve(items.size());
    for (const auto &item : items) names.push_back(item.name);
    setText(fmt::to_string(fmt::join(names, separator)));
  }

  void setVersions(const std::vector<driver::Feature> &features) const {
    std::vector<cl_name_version> versions;
    for (const driver::Feature &feature : features) {
      versions.push_back({.version = feature.version});
      feature.name.copy(versions.back().name, CL_NAME_VERSION_MAX_NAME_SIZE - 1);
    }
    setArray<cl_name_version>(versions);
  }

  size_t capacity() const { return capacity_; }

  /// Reports the size. Returns where to write, or null if only the size was asked for.
  void *reserve(size_t size) const {
    require(!value_ || size <= capacity_, CL_INVALID_VALUE, "the value takes {} bytes, and there is room for {}", size,
            capacity_);
    if (size_) *size_ = size;
    return value_;
  }

private:
  size_t capacity_;
  void *value_;
  size_t *size_;
};

[[noreturn]] inline void unknownQuery(cl_uint name) { fail(CL_INVALID_VALUE, "{:#x} is not a known query", name); }

} // namespace weft
