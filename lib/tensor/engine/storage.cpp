#include "tensor/engine/storage.h"

#include "tensor/engine/fusion.h"
#include "tensor/engine/recording.h"
#include "tensor/engine/user_memory.h"

namespace weft::tensor::detail {
namespace {

/// Keeps a kernel's arguments within what every device allows, and its build short.
constexpr unsigned maxWeight = 32;

void addReader(Storage &storage, const std::shared_ptr<Storage> &reader) {
  if (storage.readers.size() == storage.readers.capacity())
    std::erase_if(storage.readers, [](const std::weak_ptr<Storage> &old) { return old.expired(); });
  storage.readers.push_back(reader);
}

unsigned weightOf(const Expression::Input &input) {
  const auto *view = std::get_if<View>(&input.value);
  return view ? view->storage->weight : 1;
}

/// A result that several operations share is computed once, so each further use counts as an input.
unsigned sharedWeight(const Expression &expression, std::vector<const Storage *> &counted) {
  unsigned weight = 1;
  for (const Expression::Input &input : expression.inputs) {
    const auto *view = std::get_if<View>(&input.value);
    if (weightOf(input) == 1 || view->layout != view->storage->expression->layout) {
      weight += weightOf(input);
    } else if (std::ranges::count(counted, view->storage.get())) {
      ++weight;
    } else {
      counted.push_back(view->storage.get());
      weight += sharedWeight(*view->storage->expression, counted);
    }
  }
  return weight;
}

/// Computes the heaviest inputs until the expression fits a kernel. Returns its weight then.
unsigned limitWeight(const Expression &expression) {
  unsigned weight = 1;
  for (const Expression::Input &input : expression.inputs) weight += weightOf(input);
  while (weight > maxWeight) {
    std::vector<const Storage *> counted;
    weight = sharedWeight(expression, counted);
    if (weight > maxWeight)
      std::get<View>(std::ranges::max_element(expression.inputs, {}, weightOf)->value).storage->materialize();
  }
  return weight;
}

} // namespace

ByteRange View::range() const {
  auto end = static_cast<size_t>(layout.end());
  return {end ? layout.offset * element_size(dtype) : 0, end * element_size(dtype)};
}

const std::shared_ptr<Block> &View::forReading() const {
  storage->materialize();
  if (storage->isExternal || currentRecording()) storage->announceUse(range(), false);
  return storage->block;
}

const std::shared_ptr<Block> &View::forWriting() const {
  storage->prepareWrite();
  storage->announceUse(range(), true);
  return storage->block;
}

Storage::~Storage() {
  EngineLock lock(engineMutex());
  if (expression) stream->deferred.erase(amongDeferred);
}

std::shared_ptr<const Expression> Storage::takeExpression() {
  stream->deferred.erase(amongDeferred);
  weight = 1;
  isUniform = false;
  return std::exchange(expression, nullptr);
}

const std::shared_ptr<Block> &Storage::materialize() {
  if (block && !expression) return block;
  if (!block)
    block = stream->recording && expression ? stream->recording->allocateTemporary(bytes) : stream->allocate(bytes);
  if (stream->recording) stream->recording->note(*this, {0, bytes}, true).isMadeHere = true;
  if (!expression) return block;
  // It stays deferred if this throws.
  compute(*this);
  takeExpression();
  return block;
}

const std::shared_ptr<Block> &Storage::prepareWrite() {
  materialize();
  for (const std::weak_ptr<Storage> &reader : std::vector(readers))
    if (std::shared_ptr alive = reader.lock(); alive && alive->expression) alive->materialize();
  readers.clear();
  ++version;
  return block;
}

void Storage::announceUse(ByteRange range, bool writes) {
  if (range.begin == range.end) return;
  if (Recording *recording = currentRecording())
    recording->note(*this, range, writes);
  else if (isExternal)
    synchronizeAround(*this, range, writes);
}

View allocateView(DeviceState &device, DType dtype, Layout layout) {
  return {std::make_shared<Storage>(currentStream(device), layout.end() * element_size(dtype)), dtype,
          std::move(layout)};
}

View defer(DeviceState &device, Expression expression) {
  EngineLock lock(engineMutex());
  View result = allocateView(device, expression.dtype, expression.layout);
  Storage &own = *result.storage;
  own.isUniform = !expression.code.empty();
  bool readsExternal = false;
  own.weight = expression.producer ? 1 : limitWeight(expression);
  for (const Expression::Input &input : expression.inputs) {
    const auto *view = std::get_if<View>(&input.value);
    if (!view) continue;
    own.isUniform = false;
    readsExternal |= view->storage->isExternal;
    addReader(*view->storage, result.storage);
  }
  own.amongDeferred = own.stream->deferred.insert(own.stream->deferred.end(), &own);
  own.expression = std::make_shared<Expression>(std::move(expression));
  if (readsExternal) own.materialize();
  return result;
}

/// The newest first: it takes in the temporaries before it, which then go away.
void computeDeferred(StreamState &stream) {
  stream.updates.flush(stream);
  while (!stream.deferred.empty()) stream.deferred.back()->materialize();
}

void assign(const View &target, const Expression &expression) {
  EngineLock lock(engineMutex());
  StreamState &stream = *currentStream(target.storage->device());
  Target place{target.forWriting(), target.dtype, target.layout};
  // Each work-item may read only the element that it writes.
  bool overlaps = std::ranges::any_of(expression.inputs, [&](const Expression::Input &input) {
    const auto *view = std::get_if<View>(&input.value);
    return view && view->storage == target.storage && (view->layout != target.layout || view->dtype != target.dtype);
  });
  if (!overlaps) return runElementwise(stream, place, expression);
  View copy = allocateView(stream.device, expression.dtype, expression.layout);
  assign(copy, expression);
  runElementwise(stream, place, {"x", {{copy, copy.dtype}}, copy.dtype, copy.layout});
}

} // namespace weft::tensor::detail
