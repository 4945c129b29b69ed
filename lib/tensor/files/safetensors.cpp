// The length of a JSON header, the header, and the tensors' bytes without gaps.
#include "tensor/files/file.h"
#include "tensor/files/float8.h"
#include "tensor/files/mapping.h"
#include "tensor/files/output_file.h"

#include <nlohmann/json.hpp>

namespace weft::tensor {

using namespace detail;
using Json = nlohmann::json;

namespace {

constexpr std::string_view metadataKey = "__metadata__";

/// In the order of the dtypes. The format has no complex128.
constexpr std::array<std::string_view, 14> safetensorsCodes{"BOOL", "U8",  "U16", "U32",  "U64", "I8",  "I16",
                                                            "I32",  "I64", "F16", "BF16", "F32", "F64", "C64"};

struct Entry {
  std::array<uint64_t, 2> range;
  std::string name;
  DType dtype;
  Shape sizes;
  const Float8 *narrow; ///< If set, the file has one byte for each element.
};

Json readHeader(InputFile &file) {
  if (file.bytesLeft() < 8) file.refuseAsForeign("it is truncated");
  uint64_t headerBytes = file.readNumber(8);
  // The format has no signature, so another kind of file shows only in a header that cannot be.
  if (!file.start().substr(8).starts_with('{') && headerBytes > std::min(maxHeaderBytes, file.bytesLeft()))
    file.refuseAsForeign(file.bytesLeft() ? "it is not a safetensors file" : "it is truncated");
  if (headerBytes > UINT32_MAX) file.refuseAsForeign("its header is over 100 MB");
  file.expect(headerBytes <= maxHeaderBytes, "its header is over 100 MB");
  Json header = Json::parse(file.read(headerBytes));
  file.expect(header.is_object(), "its header is not a JSON object");
  return header;
}

/// In the order of their bytes.
std::vector<Entry> readEntries(InputFile &file) {
  Json header = readHeader(file);
  std::vector<Entry> entries;
  for (const auto &[name, facts] : header.items()) {
    if (name == metadataKey) continue;
    auto type = facts.at("dtype").get<std::string>();
    auto code = std::ranges::find(safetensorsCodes, type);
    const Float8 *narrow = findFloat8(type);
    file.expect(narrow || code != safetensorsCodes.end(), fmt::format("no dtype holds '{}', which is {}", name, type));
    DType dtype = narrow ? DType::BFloat16 : static_cast<DType>(code - safetensorsCodes.begin());
    entries.push_back({facts.at("data_offsets"), name, dtype, sizesOf(file, facts.at("shape")), narrow});
  }
  std::ranges::sort(entries, {}, &Entry::range);
  uint64_t end = 0;
  for (const auto &[range, name, dtype, sizes, narrow] : entries) {
    file.expect(range == std::array{end, end + countOf(sizes) * (narrow ? 1 : element_size(dtype))},
                fmt::format("the bytes of '{}' do not fit its shape or its place", name));
    end = range[1];
    file.expect(end <= file.bytesLeft(), "it is truncated");
  }
  file.expect(end == file.bytesLeft(), "some of its bytes belong to no tensor");
  return entries;
}

} // namespace

std::map<std::string, Tensor> load_safetensors(const std::filesystem::path &path, Device device) try {
  InputFile file("load_safetensors", path);
  std::map<std::string, Tensor> tensors;
  for (const auto &[range, name, dtype, sizes, narrow] : readEntries(file)) {
    std::string bytes = file.read(range[1] - range[0]);
    tensors[name] = tensorOf(narrow ? toBFloat16(*narrow, bytes) : std::move(bytes), dtype, sizes, device);
  }
  return tensors;
} catch (const Json::exception &error) {
  fail("cannot load {} with load_safetensors: its header is malformed: {}", path.string(), error.what());
}

std::map<std::string, Tensor> map_safetensors(const std::filesystem::path &path, Device device) try {
  InputFile file("map_safetensors", path);
  const uint64_t fileBytes = file.bytesLeft();
  const std::vector<Entry> entries = readEntries(file);
  const Mapping mapping(file, path, fileBytes);
  std::map<std::string, Tensor> tensors;
  for (const auto &[range, name, dtype, sizes, narrow] : entries) {
    const uint64_t start = fileBytes - file.bytesLeft() + range[0];
    const std::string_view bytes = mapping.bytes().substr(start, range[1] - range[0]);
    tensors[name] =
        narrow || dtype == DType::Bool || start % element_size(dtype) != 0
            ? tensorOf(narrow ? toBFloat16(*narrow, std::string(bytes)) : std::string(bytes), dtype, sizes, device)
            : mapping.tensorAt(start, dtype, sizes, device);
  }
  return tensors;
} catch (const Json::exception &error) {
  fail("cannot load {} with map_safetensors: its header is malformed: {}", path.string(), error.what());
}

Metadata load_safetensors_metadata(const std::filesystem::path &path) try {
  InputFile file("load_safetensors_metadata", path);
  Json metadata = std::move(readHeader(file)[metadataKey]);
  return metadata.is_null() ? Metadata() : metadata.get<Metadata>();
} catch (const Json::exception &error) {
  fail("cannot load {} with load_safetensors_metadata: its header is malformed: {}", path.string(), error.what());
}

void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors) {
  save_safetensors(path, tensors, {});
}

void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors,
                      const Metadata &metadata) try {
  for (const auto &[name, tensor] : tensors)
    require(tensor.defined(), "save_safetensors: '{}' is an undefined tensor", name);
  // The widest first, which keeps each aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::sort(ordered, {},
                    [](const auto &entry) { return std::pair(~element_size(entry.second.dtype()), entry.first); });
  Json header = Json::object();
  if (!metadata.empty()) header[metadataKey] = metadata;
  for (uint64_t end = 0; const auto &[name, tensor] : ordered) {
    auto index = static_cast<size_t>(tensor.dtype());
    require(index < safetensorsCodes.size() && name != metadataKey,
            "save_safetensors: the format cannot hold {} as '{}'", tensor, name);
    uint64_t start = std::exchange(end, end + tensor.numel() * element_size(tensor.dtype()));
    header[name] = {{"dtype", safetensorsCodes[index]}, {"shape", tensor.sizes()}, {"data_offsets", {start, end}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  require(text.size() <= maxHeaderBytes, "save_safetensors: the header would be over 100 MB, which no reader takes");
  OutputFile file("save_safetensors", path);
  file.writeNumber(text.size(), 8);
  file.write(text);
  for (const auto &[name, tensor] : ordered) file.write(tensor);
  file.commit();
} catch (const Json::exception &error) {
  fail("cannot save {} with save_safetensors: {}", path.string(), error.what());
}

} // namespace weft::tensor
