#include "weft/schema.h"

#include <fmt/ranges.h>

namespace weft::tensor {
namespace {

std::string textOf(const AliasInfo &alias) {
  if (alias.before.empty()) return "!";
  return fmt::format("({}{}{}{})", fmt::join(alias.before, "|"), alias.is_write ? "!" : "",
                     alias.after.empty() ? "" : " -> ", fmt::join(alias.after, "|"));
}

std::string textOf(const std::vector<SchemaArgument> &arguments, bool isVariadic) {
  std::vector<std::string> parts;
  for (bool isKeywordOnly = false; const SchemaArgument &argument : arguments) {
    if (argument.kwarg_only && !std::exchange(isKeywordOnly, true)) parts.emplace_back("*");
    parts.push_back(fmt::format("{}{}{}{}{}", to_string(argument.type), argument.name.empty() ? "" : " ", argument.name,
                                argument.default_value ? "=" : "", argument.default_text));
  }
  if (isVariadic) parts.emplace_back("...");
  return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace

std::string to_string(const SchemaType &type) {
  using enum SchemaType::Kind;
  std::string text;
  for (const SchemaType &element : type.elements) text.append(text.empty() ? "" : ", ").append(to_string(element));
  if (type.kind == Optional)
    text += '?';
  else if (type.kind == List)
    text += type.size ? fmt::format("[{}]", *type.size) : "[]";
  else
    text = type.kind == Named && text.empty() ? type.name : fmt::format("{}({})", type.name, text);
  return type.alias ? text + textOf(*type.alias) : text;
}

std::string to_string(const FunctionSchema &schema) {
  std::string results = textOf(schema.returns, schema.is_varret);
  return fmt::format("{}{}{}({}) -> {}", schema.name, schema.overload_name.empty() ? "" : ".", schema.overload_name,
                     textOf(schema.arguments, schema.is_vararg),
                     schema.has_return_list ? "(" + results + ")" : results);
}

} // namespace weft::tensor
