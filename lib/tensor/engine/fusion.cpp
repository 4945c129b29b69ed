#include "tensor/engine/fusion.h"

#include <numeric>

namespace weft::tensor::detail {
namespace {

/// Indices are `int` below this, which leaves room for the last steps of a loop.
constexpr int64_t smallLimit = INT32_MAX - (1 << 16);

/// A GPU's driver picks groups that divide the range.
constexpr size_t gpuGroupMultiple = 128;

} // namespace

std::string Fusion::define(DType dtype, std::string_view value) {
  types_.add(dtype);
  std::string name = fmt::format("v{}", names_++);
  fmt::format_to(std::back_inserter(statements_), "{} {} = {};\n", computeType(dtype), name, value);
  return name;
}

/// The code has lines of its own, in case it is the user's and ends in a comment.
std::string Fusion::addFunction(std::string_view code, DType result, std::span<const DType> parameters) {
  types_.add(result);
  std::string name = fmt::format("f{}", names_++), list;
  for (size_t index = 0; index < parameters.size(); ++index)
    list += fmt::format("{}{} {}", index ? ", " : "", computeType(parameters[index]), "xyzw"[index]);
  fmt::format_to(std::back_inserter(functions_), "{} {}({}) {{ return {}; }}\n", computeType(result), name, list,
                 narrow(fmt::format("\n{}\n", code), result));
  return name;
}

std::string Fusion::evaluate(const Expression &expression) {
  std::vector<std::string> values;
  std::vector<DType> dtypes;
  for (const auto &[value, as] : expression.inputs) {
    const auto *view = std::get_if<View>(&value);
    values.push_back(view ? evaluate(*view, as) : scalar(std::get<Scalar>(value), as));
    dtypes.push_back(as);
  }
  if (functions_.find(expression.helpers) == std::string::npos) functions_ += expression.helpers;
  return define(expression.dtype,
                fmt::format("{}({})", addFunction(expression.code, expression.dtype, dtypes), fmt::join(values, ", ")));
}

/// Not if that would compute an element many times: under a broadcast, or in a second kernel.
bool Fusion::shouldFuse(const View &view) const {
  const Storage &storage = *view.storage;
  if (!storage.expression || storage.stream.get() != &stream_ || storage.expression->dtype != view.dtype) return false;
  if (storage.isUniform || storage.expression->code.empty()) return true;
  return !storage.wasFused && view.layout == storage.expression->layout &&
         countOf(view.layout.sizes) == countOf(sizes_);
}

std::string Fusion::evaluate(const View &view, DType as) {
  Storage &storage = *view.storage;
  std::string value;
  auto known = std::ranges::find(fused_, &storage, &decltype(fused_)::value_type::first);
  if (known != fused_.end() && storage.expression && view.layout == storage.expression->layout) {
    value = known->second;
  } else if (!shouldFuse(view)) {
    auto [pointer, index] = access(storage.forReading(), view.dtype, view.layout);
    accesses_[index].isRead = true;
    value = define(view.dtype, load(pointer, fmt::format("i{}", index), view.dtype));
  } else if (storage.expression->code.empty()) {
    accesses_.push_back({view.layout.stridesIn(sizes_.size()), view.layout.offset, true});
    isLarge_ |= view.layout.end() > smallLimit;
    value = define(view.dtype, fmt::format("i{}", accesses_.size() - 1));
  } else {
    // A copy, since computing one input may compute this storage too.
    value = evaluate(Expression(*storage.expression));
    storage.wasFused = true;
    fused_.emplace_back(&storage, value);
  }
  return as == view.dtype ? value : define(as, convert(value, view.dtype, as));
}

std::pair<std::string, size_t> Fusion::access(const std::shared_ptr<Block> &block, DType dtype, const Layout &layout) {
  types_.add(dtype);
  isLarge_ |= layout.end() > smallLimit;
  accesses_.push_back({layout.stridesIn(sizes_.size()), layout.offset});
  // Passing a buffer once lets the compiler see that different parameters do not overlap.
  for (const auto &[known, knownType, name] : pointers_)
    if (known == block.get() && knownType == dtype) return {name, accesses_.size() - 1};
  std::string name = fmt::format("p{}", names_++);
  parameters_ += fmt::format(", global {} *{}", memoryType(dtype), name);
  launch_.add(block);
  pointers_.emplace_back(block.get(), dtype, name);
  return {name, accesses_.size() - 1};
}

std::string Fusion::scalar(Scalar value, DType dtype) {
  types_.add(dtype);
  std::string name = fmt::format("s{}", names_++);
  parameters_ += fmt::format(", {} {}", computeType(dtype), name);
  addScalar(launch_, value, dtype);
  return name;
}

std::string Fusion::number(int64_t value) { return scalar(value, isLarge_ ? DType::Int64 : DType::Int32); }

const std::vector<Fusion::Axis> &Fusion::arrange(size_t leader, const std::vector<bool> &reduced) {
  isLarge_ |= countOf(sizes_) > smallLimit;
  std::vector<size_t> order(sizes_.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const Shape &leading = accesses_[leader].strides;
  if (std::ranges::all_of(order, [&](size_t dim) { return leading[dim] || sizes_[dim] == 1; }))
    std::ranges::sort(order, {}, [&](size_t dim) { return std::pair(leading[dim], ~dim); });
  for (size_t dim : order) {
    if (sizes_[dim] == 1) continue;
    Axis axis{sizes_[dim], !reduced.empty() && reduced[dim], Shape(accesses_.size())};
    std::ranges::transform(accesses_, axis.strides.begin(), [&](const Access &access) { return access.strides[dim]; });
    Axis *inner = axes_.empty() ? nullptr : &axes_.back();
    if (inner && inner->isReduced == axis.isReduced &&
        std::ranges::equal(inner->strides, axis.strides,
                           [&](int64_t step, int64_t next) { return step * inner->size == next; }))
      inner->size *= axis.size;
    else
      axes_.push_back(std::move(axis));
  }
  return axes_;
}

std::string Fusion::split(std::string_view flat, std::span<const size_t> axes) {
  if (axes.empty()) return "";
  std::string text = fmt::format("I d{} = {};\n", axes.back(), flat);
  for (size_t axis : axes.first(axes.size() - 1))
    text += fmt::format("I d{0} = d{1} % {2}; d{1} /= {2};\n", axis, axes.back(), number(axes_[axis].size));
  return text;
}

std::string Fusion::indexOf(size_t access) {
  std::string text = number(accesses_[access].offset);
  for (size_t axis = axes_.size(); axis-- > 0;)
    if (int64_t stride = axes_[axis].strides[access])
      text += stride == 1 ? fmt::format(" + d{}", axis) : fmt::format(" + d{} * {}", axis, number(stride));
  return text;
}

std::string Fusion::statements() {
  std::string text;
  for (size_t index = 0; index < accesses_.size(); ++index)
    if (accesses_[index].isRead) text += fmt::format("I i{} = {};\n", index, indexOf(index));
  return text + statements_;
}

/// Contraction is off so that fusing changes no result.
void Fusion::run(std::string_view body, std::array<size_t, 3> global, std::array<size_t, 3> local) {
  launch_.kernel = &stream_.device.kernel(fmt::format(
      "#pragma OPENCL FP_CONTRACT OFF\ntypedef {} I;\n{}{}kernel void run({}) {{\n{}}}\n", isLarge_ ? "long" : "int",
      types_.prelude(stream_.device), functions_, std::string_view(parameters_).substr(2), body));
  launch_.global = global;
  launch_.local = local;
  stream_.run(std::move(launch_));
}

void runElementwise(StreamState &stream, const Target &target, const Expression &expression) {
  if (countOf(target.layout.sizes) == 0) return;
  Fusion fusion(stream, target.layout.sizes);
  auto [pointer, output] = fusion.access(target.block, target.dtype, target.layout);
  // A position is its own value.
  std::string value = expression.code.empty() ? "i" : fusion.evaluate(expression);
  const std::vector<Fusion::Axis> &axes = fusion.arrange(output);

  std::array<size_t, 3> global{1, 1, 1};
  std::array<std::vector<size_t>, 3> shares;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    global[std::min<size_t>(axis, 2)] *= axes[axis].size;
    shares[std::min<size_t>(axis, 2)].push_back(axis);
  }
  std::string body;
  for (size_t dimension = 0; dimension < 3; ++dimension)
    body += fusion.split(fmt::format("get_global_id({})", dimension), shares[dimension]);
  if (!stream.device.isCpu && global[0] > gpuGroupMultiple) {
    body += fmt::format("if (d0 >= {}) return;\n", fusion.number(axes[0].size));
    global[0] = (global[0] + gpuGroupMultiple - 1) / gpuGroupMultiple * gpuGroupMultiple;
  }
  body += fusion.statements();
  body += fmt::format("I i = {};\n", fusion.indexOf(output));
  body += store(pointer, "i", convert(value, expression.dtype, target.dtype), target.dtype);
  fusion.run(body, global);
}

} // namespace weft::tensor::detail
