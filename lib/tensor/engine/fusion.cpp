#include "tensor/engine/fusion.h"

#include "tensor/engine/producer.h"

#include <numeric>

namespace weft::tensor::detail {
namespace {

using Kind = Outline::Step::Kind;

/// Indices are `int` below this, which leaves room for the last steps of a loop.
constexpr int64_t smallLimit = INT32_MAX - (1 << 16);

/// A GPU's driver picks groups that divide the range.
constexpr size_t gpuGroupMultiple = 128;

/// Below this many positions a layout's own kernel saves no time, so all layouts share one and spare its builds.
constexpr int64_t tinyLimit = 64;

/// On a CPU a first axis this short, such as an image's colours, fills no vector. A large tensor repays code for its
/// size.
constexpr int64_t maxUnrolled = 4, minUnrolledCount = 1 << 14;

/// Each step is repeated for each element of such a run.
constexpr int64_t transposedRun = 8, maxTransposedSteps = 8;

/// Most kernels have fewer steps, pointers and arguments, so that their lists are allocated once.
constexpr size_t usualLength = 12;

} // namespace

Fusion::Fusion(StreamState &stream, const Shape &sizes, const Storage *produced)
    : stream_(stream), sizes_(sizes), produced_(produced), isTiny_(!produced && countOf(sizes) < tinyLimit) {
  outline_.steps.reserve(usualLength);
  outline_.pointers.reserve(usualLength);
  blocks_.reserve(usualLength);
  accesses_.reserve(2 * usualLength);
  launch_.arguments.reserve(2 * usualLength);
}

size_t Fusion::add(Outline::Step step) {
  outline_.steps.push_back(std::move(step));
  return outline_.steps.size() - 1;
}

uint16_t Fusion::addAccess(const Layout &layout) {
  outline_.isLarge |= layout.end() > smallLimit;
  accesses_.push_back(layout.offset);
  accesses_.resize(accesses_.size() + sizes_.size() - layout.sizes.size());
  for (size_t dim = 0; dim < layout.sizes.size(); ++dim)
    accesses_.push_back(layout.sizes[dim] == 1 ? 0 : layout.strides[dim]);
  return outline_.accesses++;
}

/// Passing a buffer once lets the compiler see that different parameters do not overlap.
uint16_t Fusion::addPointer(const std::shared_ptr<Block> &block, DType dtype) {
  for (size_t index = 0; index < blocks_.size(); ++index)
    if (blocks_[index] == block && outline_.pointers[index] == dtype) return index;
  blocks_.push_back(block);
  outline_.pointers.push_back(dtype);
  return blocks_.size() - 1;
}

size_t Fusion::scalar(Scalar value, DType dtype) {
  addScalar(launch_, value, dtype);
  return add({Kind::Scalar, dtype});
}

size_t Fusion::converted(size_t step, DType dtype) {
  return outline_.steps[step].dtype == dtype ? step : add({Kind::Convert, dtype, 1, {static_cast<uint16_t>(step)}});
}

size_t Fusion::position(const Layout &layout, DType dtype) {
  return add({Kind::Position, dtype, 1, {addAccess(layout)}});
}

size_t Fusion::evaluateRoot(const Expression &expression, bool isSecondUse) {
  isSecondUse_ = isSecondUse;
  return expression.code.empty() ? position(expression.layout, expression.dtype) : evaluate(expression);
}

size_t Fusion::evaluate(const Expression &expression) {
  if (expression.producer) {
    outline_.names.insert(outline_.names.begin(), expression.name);
    return converted(add({Kind::Produced, *expression.producer->recipe.dtype}), expression.dtype);
  }
  Outline::Step call{.kind = Kind::Call, .dtype = expression.dtype, .code = expression.code};
  for (const auto &[value, as] : expression.inputs) {
    const auto *view = std::get_if<View>(&value);
    call.operands.at(call.count++) = view ? evaluate(*view, as) : scalar(std::get<Scalar>(value), as);
  }
  if (!expression.helpers.empty() && !std::ranges::count(outline_.helpers, expression.helpers))
    outline_.helpers.push_back(expression.helpers);
  if (!std::ranges::count(outline_.names, expression.name)) outline_.names.push_back(expression.name);
  return add(std::move(call));
}

/// Not if that would compute an element many times: under a broadcast, or in a second kernel. But a chain that has
/// been in one kernel is computed for its second use as a whole, and not one temporary at a time.
bool Fusion::shouldFuse(const View &view) const {
  const Storage &storage = *view.storage;
  if (!storage.expression || storage.stream.get() != &stream_ || storage.expression->dtype != view.dtype) return false;
  if (storage.expression->producer) return &storage == produced_;
  if (storage.isUniform || storage.expression->code.empty()) return true;
  const bool isLink = isSecondUse_ && view.storage.use_count() == 1;
  return (!storage.wasFused || isLink) && view.layout == storage.expression->layout &&
         countOf(view.layout.sizes) == countOf(sizes_);
}

size_t Fusion::evaluate(const View &view, DType as) {
  Storage &storage = *view.storage;
  auto known = std::ranges::find(fused_, &storage, &decltype(fused_)::value_type::first);
  if (known != fused_.end() && storage.expression &&
      (&storage == produced_ || view.layout == storage.expression->layout))
    return converted(known->second, as);
  if (!shouldFuse(view)) {
    uint16_t pointer = addPointer(view.forReading(), view.dtype);
    return converted(add({Kind::Load, view.dtype, 1, {addAccess(view.layout)}, pointer}), as);
  }
  if (storage.expression->code.empty()) return converted(position(view.layout, view.dtype), as);
  // It is held, since computing one input may compute this storage too.
  size_t value = evaluate(*std::shared_ptr(storage.expression));
  storage.wasFused = true;
  fused_.emplace_back(&storage, value);
  return converted(value, as);
}

/// Three axes, or two that are kept and then two that are reduced, unless there are more.
void Fusion::standardizeAxes(bool reduces) {
  std::vector<Axis> ordered;
  ordered.reserve(axes_.size() + 4);
  auto append = [&](bool isReduced, size_t least) {
    size_t end = ordered.size() + least;
    for (const Axis &axis : axes_)
      if (axis.isReduced == isReduced) ordered.push_back(axis);
    if (ordered.size() < end) ordered.resize(end, {1, 0, isReduced});
  };
  append(false, reduces ? 2 : 3);
  if (reduces) append(true, 2);
  axes_ = std::move(ordered);
}

const std::vector<Fusion::Axis> &Fusion::arrange(const Layout &output, const std::vector<bool> &reduced) {
  size_t last = addAccess(output), leader = reduced.empty() ? last : 0;
  outline_.isLarge |= countOf(sizes_) > smallLimit;
  axes_.reserve(sizes_.size());
  for (size_t dim = sizes_.size(); dim-- > 0;)
    if (sizes_[dim] != 1) axes_.push_back({sizes_[dim], dim, !reduced.empty() && reduced[dim]});
  if (std::ranges::all_of(axes_, [&](const Axis &axis) { return strideOf(leader, axis.dim) != 0; }))
    std::ranges::sort(axes_, {}, [&](const Axis &axis) { return std::pair(strideOf(leader, axis.dim), ~axis.dim); });
  auto continues = [&](const Axis &inner, const Axis &outer) {
    for (size_t access = 0; access <= last; ++access)
      if (strideOf(access, inner.dim) * inner.size != strideOf(access, outer.dim)) return false;
    return inner.isReduced == outer.isReduced;
  };
  size_t count = 0;
  for (const Axis &axis : axes_)
    if (count && continues(axes_[count - 1], axis))
      axes_[count - 1].size *= axis.size;
    else
      axes_[count++] = axis;
  axes_.resize(count);
  if (isTiny_) standardizeAxes(!reduced.empty());
  outline_.axes = axes_.size();
  return axes_;
}

void Fusion::addArguments(size_t result, const std::shared_ptr<Block> &output, std::initializer_list<int64_t> numbers) {
  outline_.result = result;
  outline_.resultPointer = addPointer(output, outline_.steps[result].dtype);
  for (std::shared_ptr<Block> &block : blocks_) launch_.add(std::move(block));
  auto addNumber = [&](int64_t value) {
    outline_.isLarge ? launch_.addValue<cl_long>(value) : launch_.addValue(static_cast<cl_int>(value));
  };
  outline_.strides.reserve(outline_.accesses * axes_.size());
  for (size_t access = 0; access < outline_.accesses; ++access) {
    addNumber(accesses_[access * (sizes_.size() + 1)]);
    for (const Axis &axis : axes_) {
      using enum Outline::Stride;
      int64_t stride = axis.size == 1 ? 0 : strideOf(access, axis.dim) * axis.step;
      bool isReducedOutput = axis.isReduced && access + 1 == outline_.accesses, mayVary = isTiny_ && !isReducedOutput;
      outline_.strides.push_back(mayVary                       ? Other
                                 : stride == 0                 ? Zero
                                 : stride == 1                 ? One
                                 : stride == outline_.unrolled ? Unrolled
                                                               : Other);
      if (outline_.strides.back() == Other) addNumber(stride);
    }
  }
  for (const Axis &axis : axes_) addNumber(axis.size);
  for (int64_t number : numbers) addNumber(number);
}

void Fusion::run(size_t result, const std::shared_ptr<Block> &output, std::initializer_list<int64_t> numbers) {
  addArguments(result, output, numbers);
  launch_.kernel = stream_.device.kernel(outline_);
  stream_.run(std::move(launch_));
}

/// In a transposition the lanes then go along the axis that is read in a run, and each writes a run of its own. The
/// compiler turns that into shuffles of whole vectors. If such runs do not divide the output's axis, the two change
/// roles.
void Fusion::unrollFirstAxis() {
  if (axes_[0].size <= maxUnrolled) {
    outline_.unrolled = axes_[0].size;
    return;
  }
  const auto across =
      std::find_if(axes_.begin() + 1, axes_.end(), [&](const Axis &axis) { return strideOf(0, axis.dim) == 1; });
  if (across == axes_.end() || std::min(across->size, axes_[0].size) < transposedRun ||
      strideOf(0, axes_[0].dim) <= 1 || (axes_[0].size % transposedRun != 0 && across->size % transposedRun != 0) ||
      outline_.steps.size() > maxTransposedSteps)
    return;
  if (axes_[0].size % transposedRun != 0) std::swap(axes_[0], *across);
  const Axis first = axes_[0];
  std::rotate(axes_.begin() + 1, across, across + 1);
  axes_.insert(axes_.begin() + 2, {first.size / transposedRun, first.dim, false, transposedRun});
  outline_.unrolled = axes_[0].size = transposedRun;
  outline_.axes = axes_.size();
}

void Fusion::runElementwise(size_t result, const std::shared_ptr<Block> &output) {
  std::array<size_t, 3> &global = launch_.global;
  if (stream_.device.isCpu && axes_.size() > 1 && countOf(sizes_) >= minUnrolledCount) unrollFirstAxis();
  const size_t first = outline_.unrolled != 0;
  for (size_t axis = first; axis < axes_.size(); ++axis) global[std::min<size_t>(axis - first, 2)] *= axes_[axis].size;
  outline_.isPadded = !stream_.device.isCpu && global[0] > gpuGroupMultiple;
  if (outline_.isPadded) global[0] = divideUp(global[0], gpuGroupMultiple) * gpuGroupMultiple;
  run(result, output, {});
}

bool Fusion::runProducer(size_t result, const std::shared_ptr<Block> &output) {
  // Computing another operand may have computed it.
  if (!produced_->expression) return false;
  const Producer &producer = *produced_->expression->producer;
  if (axes_.size() > 1 && axes_[0].size != producer.columns) return false;
  outline_.producer = producer.recipe;
  // In a loop within one work-item, the compiler would have to rule out that a 32-bit index wraps.
  outline_.isLarge |= producer.launch.local[0] == 1;
  addArguments(result, output, {producer.columns});
  for (const Expression::Input &input : produced_->expression->inputs)
    launch_.add(std::get<View>(input.value).forReading());
  std::ranges::copy(producer.launch.arguments, std::back_inserter(launch_.arguments));
  launch_.global = producer.launch.global;
  launch_.local = producer.launch.local;
  launch_.kernel = stream_.device.kernel(outline_);
  stream_.run(std::move(launch_));
  return true;
}

void Fusion::runReduction(size_t result, const std::shared_ptr<Block> &output, Outline::Reduction reduction,
                          std::initializer_list<int64_t> numbers, std::array<size_t, 3> global) {
  launch_.global = global;
  if (reduction.lanes > 1) launch_.local = {static_cast<size_t>(reduction.lanes), 1, 1};
  outline_.reduction = std::move(reduction);
  run(result, output, numbers);
}

void runElementwise(StreamState &stream, const Target &target, const Expression &expression, bool isSecondUse) {
  if (countOf(target.layout.sizes) == 0) return;
  Fusion fusion(stream, target.layout.sizes);
  const size_t value = fusion.converted(fusion.evaluateRoot(expression, isSecondUse), target.dtype);
  fusion.arrange(target.layout);
  fusion.runElementwise(value, target.block);
}

void compute(Storage &storage) {
  const Expression &expression = *storage.expression;
  Storage *produced = expression.producer ? &storage : findProducer(expression);
  if (produced && produced->stream == storage.stream) {
    const std::shared_ptr<Storage> keep = produced->shared_from_this();
    Fusion fusion(*storage.stream, expression.layout.sizes, produced);
    const size_t value = fusion.evaluateRoot(expression, storage.wasFused);
    fusion.arrange(expression.layout);
    if (fusion.runProducer(value, storage.block)) return;
  }
  runElementwise(*storage.stream, {storage.block, expression.dtype, expression.layout}, expression, storage.wasFused);
}

} // namespace weft::tensor::detail
