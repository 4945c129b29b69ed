// The signatures of operators, in PyTorch's grammar.
#pragma once

#include "weft/ivalue.h"

namespace weft::tensor {

/// As in `Tensor(a!)`, `Tensor(a|b -> *)` and `Tensor!`. It informs callers, and is not enforced.
struct AliasInfo {
  std::vector<std::string> before, after;
  bool is_write = false;
};

struct SchemaType {
  enum class Kind { Named, Optional, List, Tuple };

  Kind kind = Kind::Named;
  std::string name = {};                 ///< Of a named type, such as `Tensor` or `Dict`.
  std::vector<SchemaType> elements = {}; ///< What it is made of.
  std::optional<size_t> size = {};       ///< Of a list such as `int[2]`.
  std::optional<AliasInfo> alias = {};
};

/// Also a result, whose name may be empty.
struct SchemaArgument {
  SchemaType type;
  std::string name = {};
  std::optional<IValue> default_value = {};
  std::string default_text = {}; ///< As it was written.
  bool kwarg_only = false;
};

struct FunctionSchema {
  std::string name; ///< With its namespace, if it has one.
  std::string overload_name;
  std::vector<SchemaArgument> arguments, returns;
  bool is_vararg = false, is_varret = false;
  bool has_return_list = false; ///< The results are in parentheses, which a single one need not be.
};

/// An error names the column, counted in bytes from 1.
FunctionSchema parse_schema(std::string_view text);

/// As it was parsed, with the usual spacing.
std::string to_string(const FunctionSchema &schema);
std::string to_string(const SchemaType &type);

} // namespace weft::tensor
