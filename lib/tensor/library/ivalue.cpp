#include "weft/ivalue.h"

#include "tensor/engine/errors.h"

namespace weft::tensor {

std::string IValue::describe() const {
  constexpr std::array<const char *, std::variant_size_v<Variant> - 1> kinds{
      "None",       "bool",   "int",          "float",  "complex",         "str",
      "ScalarType", "Device", "MemoryFormat", "Tensor", "a sparse Tensor", "a Tensor of strings"};
  if (!is<List>()) return kinds[value.index()];
  constexpr size_t shown = 8;
  std::string text;
  for (size_t count = 0; const IValue &element : get<List>()) {
    if (count++ == shown) return fmt::format("[{} and {} more]", text, get<List>().size() - shown);
    text.append(text.empty() ? "" : ", ").append(element.describe());
  }
  return "[" + text + "]";
}

IValue::Variant IValue::boxNumber(Scalar number) {
  const DType dtype = number.dtype();
  if (dtype == DType::Bool) return number.to_integer() != 0;
  if (dtype == DType::Int64) return number.to_integer();
  return is_complex(dtype) ? Variant(number.to_complex()) : number.to_double();
}

void IValue::refuse() const { detail::fail("{} does not fit the type that the C++ code has for it", describe()); }

} // namespace weft::tensor
