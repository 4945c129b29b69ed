#pragma once

#include <weft/tensors.h>

namespace weft::tensor::test {

using Tensors = std::vector<Tensor>;
using Operation = std::function<Tensor(const Tensors &)>;

/// Under the names that make_cases.py gives them.
const std::map<std::string, Operation> &operations();

} // namespace weft::tensor::test
