#include "tensor/state.h"

#include <ostream>

namespace weft::tensor {
namespace {

/// Above so many elements, only some at each end of a dimension are shown.
constexpr int64_t threshold = 1000, edgeItems = 3;

template <class T> std::vector<std::string> formatAll(const Tensor &tensor, fmt::format_string<const T &> format) {
  std::vector<std::string> texts;
  for (const T &value : tensor.to_vector<T>()) texts.push_back(fmt::format(format, value));
  return texts;
}

/// It converts to nothing that the device may lack.
std::vector<std::string> textsOf(const Tensor &tensor) {
  DType dtype = tensor.dtype();
  if (dtype == DType::Float64) return formatAll<double>(tensor, "{:.5g}");
  if (is_floating_point(dtype)) return formatAll<float>(tensor, "{:.5g}");
  if (dtype == DType::UInt64) return formatAll<uint64_t>(tensor, "{}");
  if (!is_complex(dtype)) {
    std::vector<std::string> texts = formatAll<int64_t>(tensor, "{}");
    for (std::string &text : texts) text = dtype != DType::Bool ? text : text == "0" ? "false" : "true";
    return texts;
  }
  std::vector<std::string> texts;
  auto add = [&](const auto &values) {
    for (auto value : values) texts.push_back(fmt::format("{:.5g}{:+.5g}i", value.real(), value.imag()));
  };
  dtype == DType::Complex64 ? add(tensor.to_vector<std::complex<float>>())
                            : add(tensor.to_vector<std::complex<double>>());
  return texts;
}

struct Printer {
  void print(size_t dim) {
    if (dim == shown.size()) return void(out << fmt::format("{:>{}}", *next++, width));
    std::string gap = dim + 1 == shown.size() ? ", " : ",\n" + std::string(dim + sizeof "tensor(", ' ');
    out << '[';
    for (int64_t index = 0; index < shown[dim]; ++index) {
      out << (index ? gap : "") << (index == edgeItems && shown[dim] < all[dim] ? "..." + gap : "");
      print(dim + 1);
    }
    out << ']';
  }

  std::ostream &out;
  const Shape &all, &shown;
  const std::string *next;
  size_t width;
};

} // namespace

std::ostream &operator<<(std::ostream &stream, const Shape &sizes) { return stream << fmt::format("{}", sizes); }

std::ostream &operator<<(std::ostream &stream, const Tensor &tensor) {
  if (!tensor.defined()) return stream << "tensor(undefined)";
  if (tensor.numel() == 0) return stream << fmt::format("tensor([], {})", tensor);
  Tensor shown = tensor.detach();
  for (int64_t dim = 0; dim < tensor.dim() && tensor.numel() > threshold; ++dim)
    if (shown.size(dim) > 2 * edgeItems)
      shown = cat({shown.narrow(dim, 0, edgeItems), shown.narrow(dim, -edgeItems, edgeItems)}, dim);
  std::vector<std::string> texts = textsOf(shown);
  stream << "tensor(";
  Printer{stream, tensor.sizes(), shown.sizes(), texts.data(), std::ranges::max(texts, {}, &std::string::size).size()}
      .print(0);
  return stream << fmt::format(", {})", tensor);
}

} // namespace weft::tensor
