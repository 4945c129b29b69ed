#include "tensor/engine/producer.h"

namespace weft::tensor::detail {
namespace {

/// The deferred storages that an expression reads, directly or not.
class Sources {
public:
  struct Source {
    Storage *storage;
    long references = 0;
    bool leadsToProducer = false;
    bool isAligned = true; ///< Each position of the root reads the element at its own place.
  };

  explicit Sources(const Expression &root) : root_(root.layout) {
    visit(root);
    std::ranges::reverse(all);
  }

  /// Each comes before those that it reads, and so would take in more.
  std::vector<Source> all;

private:
  bool visit(const Expression &expression) {
    bool leadsToProducer = false;
    for (const Expression::Input &input : expression.inputs) {
      const auto *view = std::get_if<View>(&input.value);
      if (!view || !view->storage->expression) continue;
      const Expression &inner = *view->storage->expression;
      auto source = std::ranges::find(all, view->storage.get(), &Source::storage);
      if (source == all.end()) {
        const bool leads = inner.producer || visit(inner);
        source = all.insert(all.end(), {view->storage.get(), 0, leads});
      }
      const Layout &layout = view->layout;
      ++source->references;
      source->isAligned &= layout.sizes == root_.sizes && view->dtype == inner.dtype &&
                           (inner.producer ? layout.offset == 0 && layout.hasStrides(root_.strides) &&
                                                 countOf(layout.sizes) == countOf(inner.layout.sizes)
                                           : layout == inner.layout && !view->storage->wasFused);
      leadsToProducer |= source->leadsToProducer;
    }
    return leadsToProducer;
  }

  const Layout &root_;
};

} // namespace

View produce(const char *name, Producer producer, const std::vector<View> &inputs, DType dtype, Layout layout) {
  EngineLock lock(engineMutex());
  Expression expression{.code = name, .dtype = dtype, .layout = std::move(layout), .name = name};
  for (const View &input : inputs) {
    input.storage->materialize();
    expression.inputs.push_back({input, input.dtype});
  }
  expression.producer = std::make_shared<const Producer>(std::move(producer));
  return defer(inputs.front().storage->device(), std::move(expression));
}

Storage *findProducer(const Expression &expression) {
  const Sources sources(expression);
  Storage *found = nullptr;
  for (const Sources::Source &source : sources.all) {
    Storage &storage = *source.storage;
    if (!source.leadsToProducer) continue;
    if (!source.isAligned || storage.weak_from_this().use_count() > source.references) {
      storage.materialize();
      return findProducer(expression);
    }
    if (storage.expression->producer) found = &storage;
  }
  return found;
}

} // namespace weft::tensor::detail
