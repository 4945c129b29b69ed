// Fitting values to a schema. Each function throws an `Error` that says what does not fit, but not to which operator.
#pragma once

#include "weft/library.h"

namespace weft::tensor::detail {

/// The arguments as a `BoxedFunction` gets them.
IValue::List bindArguments(const FunctionSchema &schema, const IValue::List &arguments, const Keywords &keywords);

IValue::List bindResults(const FunctionSchema &schema, IValue::List results);

void checkDefaults(const FunctionSchema &schema);

} // namespace weft::tensor::detail
