// NumPy's format, versions 1 to 3: a magic string, a Python dictionary, and the elements.
#include "tensor/files/file.h"
#include "tensor/files/output_file.h"

#include <nlohmann/json.hpp>

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t alignment = 64;

/// In the order of the dtypes. NumPy has no bfloat16.
constexpr std::array<std::string_view, 15> npyCodes{"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4",
                                                    "i8", "f2", "",   "f4", "f8", "c8", "c16"};

/// The header is JSON but for its quotes, tuples, capitals, trailing commas and Python 2's `3L`.
nlohmann::json parseHeader(std::string_view python) {
  std::string text;
  for (char letter : python) {
    if (letter == ' ' || letter == 'L') continue;
    if ((letter == ')' || letter == '}') && text.ends_with(',')) text.pop_back();
    size_t special = std::string_view("'()TF").find(letter);
    text += special == std::string_view::npos ? letter : "\"[]tf"[special];
  }
  return nlohmann::json::parse(text);
}

} // namespace

Tensor detail::readNpy(Input &file, Device device) try {
  file.expect(file.read(magic.size()) == magic, "it is not an .npy file");
  uint64_t version = file.readNumber(2);
  file.expect(version >= 1 && version <= 3, "its version is not 1.0, 2.0 or 3.0");
  uint64_t headerBytes = file.readNumber(version == 1 ? 2 : 4);
  file.expect(headerBytes <= maxHeaderBytes, "its header is over 100 MB");
  nlohmann::json header = parseHeader(file.read(headerBytes));

  file.expect(!header.at("descr").is_array(), "its elements are records, which no dtype holds");
  auto description = header.at("descr").get<std::string>();
  auto code = std::ranges::find(npyCodes, description.size() > 1 ? description.substr(1) : "none");
  file.expect(!description.starts_with("|O"),
              fmt::format("its elements are pickled Python objects, '{}'", description));
  file.expect(code != npyCodes.end(), fmt::format("no dtype is '{}'", description));
  auto dtype = static_cast<DType>(code - npyCodes.begin());
  Shape sizes = sizesOf(file, header.at("shape"));
  bool isFortran = header.at("fortran_order").get<bool>();
  std::string bytes = file.read(countOf(sizes) * element_size(dtype));
  if (size_t word = element_size(realType(dtype)); description[0] == '>')
    for (auto start = bytes.begin(); start != bytes.end(); start += word) std::reverse(start, start + word);

  Tensor tensor = tensorOf(std::move(bytes), dtype, sizes, device);
  if (isFortran) {
    Shape strides = denseStrides({sizes.rbegin(), sizes.rend()});
    tensor.state().view.layout.strides.assign(strides.rbegin(), strides.rend());
  }
  return tensor;
} catch (const nlohmann::json::exception &error) {
  fail("cannot load {}: its header is malformed: {}", file.name(), error.what());
}

Tensor load_npy(const std::filesystem::path &path, Device device) {
  InputFile file("load_npy", path);
  if (!file.start().starts_with(magic))
    file.refuseAsForeign(magic.starts_with(file.start()) ? "it is truncated" : "it is not an .npy file");
  return readNpy(file, device);
}

void save_npy(const std::filesystem::path &path, const Tensor &tensor) {
  requireDefined("save_npy", tensor);
  std::string_view code = npyCodes[static_cast<size_t>(tensor.dtype())];
  require(!code.empty(), "save_npy: NumPy has no dtype for {}", tensor);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   element_size(tensor.dtype()) == 1 ? '|' : '<', code, fmt::join(tensor.sizes(), ", "),
                                   tensor.dim() == 1 ? "," : "");
  size_t lead = magic.size() + 4;
  header.append(alignment - 1 - (lead + header.size()) % alignment, ' ').append("\n");
  require(header.size() <= UINT16_MAX, "save_npy: {} has too many dimensions", tensor);
  OutputFile file("save_npy", path);
  file.write(magic);
  file.writeNumber(1, 2);
  file.writeNumber(header.size(), 2);
  file.write(header);
  file.write(tensor);
  file.commit();
}

} // namespace weft::tensor
