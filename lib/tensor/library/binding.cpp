#include "tensor/library/binding.h"

#include "tensor/engine/errors.h"

namespace weft::tensor::detail {
namespace {

bool fit(IValue &value, const SchemaType &type);

bool fitNamed(IValue &value, std::string_view name) {
  const bool isWhole = value.is<int64_t>(), isReal = isWhole || value.is<double>();
  const bool isNumber = isReal || value.is<std::complex<double>>();
  if ((name == "float" || name == "SymFloat") && isReal) return value = value.to<double>(), true;
  if (name == "complex" && isNumber) return value = value.to<std::complex<double>>(), true;
  if (name == "Tensor") return value.is<Tensor>() || value.is<SparseTensor>() || value.is<StringTensor>();
  if (name == "int" || name == "SymInt" || name == "DeviceIndex") return isWhole;
  if (name == "bool" || name == "SymBool") return value.is<bool>();
  if (name == "str" || name == "Dimname" || name == "Layout") return value.is<std::string>();
  if (name == "Scalar") return isNumber || value.is<bool>();
  if (name == "ScalarType") return value.is<DType>();
  if (name == "Device") return value.is<Device>();
  if (name == "MemoryFormat") return value.is<MemoryFormat>();
  return name == "Any" || (name.starts_with("None") && value.is<None>());
}

/// As in PyTorch's own schemas, one number stands for a whole list of a fixed size, which may also be empty, and `[1]`
/// allows any length.
bool fitList(IValue &value, const SchemaType &type) {
  if (type.size && (value.is<int64_t>() || value.is<double>())) value = IValue::List(*type.size, value);
  auto *list = std::get_if<IValue::List>(&value.value);
  if (!list || (type.size > 1 && !list->empty() && list->size() != type.size)) return false;
  return std::ranges::all_of(*list, [&](IValue &element) { return fit(element, type.elements[0]); });
}

/// Also converts the value to the type.
bool fit(IValue &value, const SchemaType &type) {
  if (type.kind == SchemaType::Kind::Named) return fitNamed(value, type.name);
  if (type.kind == SchemaType::Kind::Optional) return value.is<None>() || fit(value, type.elements[0]);
  if (type.kind == SchemaType::Kind::List) return fitList(value, type);
  auto *tuple = std::get_if<IValue::List>(&value.value);
  return tuple && std::ranges::equal(*tuple, type.elements, fit);
}

IValue fitted(const IValue &value, const SchemaType &type, std::string_view what) {
  IValue copy = value;
  if (!fit(copy, type)) fail("{} is {}, and not {}", what, value.describe(), to_string(type));
  return copy;
}

} // namespace

IValue::List bindArguments(const FunctionSchema &schema, const IValue::List &arguments, const Keywords &keywords) {
  const size_t positional = std::ranges::count(schema.arguments, false, &SchemaArgument::kwarg_only);
  require(schema.is_vararg || arguments.size() <= positional, "{} arguments are given by position, and it takes {}",
          arguments.size(), positional);
  const size_t given = std::min(arguments.size(), positional);
  for (const auto &[name, value] : keywords) {
    size_t index = std::ranges::find(schema.arguments, name, &SchemaArgument::name) - schema.arguments.begin();
    require(index < schema.arguments.size(), "it has no argument '{}'", name);
    require(index >= given, "argument '{}' is given twice", name);
  }
  IValue::List bound;
  for (const SchemaArgument &argument : schema.arguments) {
    auto keyword = keywords.find(argument.name);
    const IValue *value = bound.size() < given        ? &arguments[bound.size()]
                          : keyword != keywords.end() ? &keyword->second
                                                      : nullptr;
    require(value || argument.default_value, "argument '{}' is missing", argument.name);
    bound.push_back(
        fitted(value ? *value : *argument.default_value, argument.type, "argument '" + argument.name + "'"));
  }
  bound.insert(bound.end(), arguments.begin() + given, arguments.end());
  return bound;
}

IValue::List bindResults(const FunctionSchema &schema, IValue::List results) {
  const size_t count = schema.returns.size();
  require(schema.is_varret ? results.size() >= count : results.size() == count, "the implementation gave {} results",
          results.size());
  for (size_t index = 0; index < count; ++index)
    results[index] = fitted(results[index], schema.returns[index].type, fmt::format("result {}", index));
  return results;
}

void checkDefaults(const FunctionSchema &schema) {
  for (const SchemaArgument &argument : schema.arguments)
    if (argument.default_value)
      fitted(*argument.default_value, argument.type, "the default of '" + argument.name + "'");
}

} // namespace weft::tensor::detail
