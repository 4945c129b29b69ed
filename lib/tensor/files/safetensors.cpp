// The length of a JSON header, the header, and the tensors' bytes without gaps.
#include "tensor/files/file.h"

#include <nlohmann/json.hpp>

namespace weft::tensor {

using namespace detail;
using Json = nlohmann::json;

namespace {

constexpr std::string_view metadata = "__metadata__";

/// In the order of the dtypes. The format has no complex128.
constexpr std::array<std::string_view, 14> safetensorsCodes{"BOOL", "U8",  "U16", "U32",  "U64", "I8",  "I16",
                                                            "I32",  "I64", "F16", "BF16", "F32", "F64", "C64"};

struct Entry {
  std::array<uint64_t, 2> range;
  std::string name;
  DType dtype;
  Shape sizes;
};

/// In the order of their bytes.
std::vector<Entry> readEntries(InputFile &file) {
  uint64_t headerBytes = file.readNumber(8);
  file.expect(headerBytes <= maxHeaderBytes, "its header is over 100 MB");
  Json header = Json::parse(file.read(headerBytes));
  file.expect(header.is_object(), "its header is not a JSON object");
  std::vector<Entry> entries;
  for (const auto &[name, facts] : header.items()) {
    if (name == metadata) continue;
    auto code = std::ranges::find(safetensorsCodes, facts.at("dtype").get<std::string>());
    file.expect(code != safetensorsCodes.end(), fmt::format("no dtype is {}", facts.at("dtype").dump()));
    entries.push_back({facts.at("data_offsets"), name, static_cast<DType>(code - safetensorsCodes.begin()),
                       sizesOf(file, facts.at("shape"))});
  }
  std::ranges::sort(entries, {}, &Entry::range);
  uint64_t end = 0;
  for (const auto &[range, name, dtype, sizes] : entries) {
    file.expect(range == std::array{end, end + countOf(sizes) * element_size(dtype)},
                fmt::format("the bytes of '{}' do not fit its shape or its place", name));
    end = range[1];
    file.expect(end <= file.bytesLeft(), "it is truncated");
  }
  file.expect(end == file.bytesLeft(), "some of its bytes belong to no tensor");
  return entries;
}

} // namespace

std::map<std::string, Tensor> load_safetensors(const std::filesystem::path &path, Device device) try {
  InputFile file(path);
  std::map<std::string, Tensor> tensors;
  for (const auto &[range, name, dtype, sizes] : readEntries(file))
    tensors[name] = tensorOf(file.read(range[1] - range[0]), dtype, sizes, device);
  return tensors;
} catch (const Json::exception &error) {
  fail("cannot load {}: its header is malformed: {}", path.string(), error.what());
}

void save_safetensors(const std::filesystem::path &path, const std::map<std::string, Tensor> &tensors) try {
  // The widest first, which keeps each aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::sort(ordered, {},
                    [](const auto &entry) { return std::pair(~element_size(entry.second.dtype()), entry.first); });
  Json header = Json::object();
  for (uint64_t end = 0; const auto &[name, tensor] : ordered) {
    auto index = static_cast<size_t>(tensor.dtype());
    require(index < safetensorsCodes.size() && name != metadata, "save_safetensors: the format cannot hold {} as '{}'",
            tensor, name);
    uint64_t start = std::exchange(end, end + tensor.numel() * element_size(tensor.dtype()));
    header[name] = {{"dtype", safetensorsCodes[index]}, {"shape", tensor.sizes()}, {"data_offsets", {start, end}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  OutputFile file(path);
  file.writeNumber(text.size(), 8);
  file.write(text);
  for (const auto &[name, tensor] : ordered) file.write(tensor);
  file.commit();
} catch (const Json::exception &error) {
  fail("cannot save {}: {}", path.string(), error.what());
}

} // namespace weft::tensor
