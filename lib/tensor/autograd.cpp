#include "tensor/engine/recording.h"
#include "tensor/state.h"

#include <atomic>

namespace weft::tensor {

using namespace detail;

namespace {

thread_local bool recordsHistory = true;
std::atomic<uint64_t> nodeCount = 0;

bool canHaveGradient(DType dtype) { return dtype >= DType::Float16; }

/// A copy, unless nothing else can reach the tensor's memory.
Tensor owned(Tensor given) {
  Tensor tensor = std::exchange(given, Tensor()).detach();
  const auto &[storage, dtype, layout] = viewOf(tensor);
  bool isWhole = layout.isDense() && storage->bytes == tensor.numel() * element_size(dtype);
  return isWhole && storage.use_count() == 1 && !storage->isExternal ? tensor : tensor.clone();
}

} // namespace

NoGradGuard::NoGradGuard() : previous_(std::exchange(recordsHistory, false)) {}
NoGradGuard::~NoGradGuard() { recordsHistory = previous_; }
bool detail::isGradEnabled() { return recordsHistory; }

Node::Node(const Tensor &tensor, bool isLeaf)
    : order(++nodeCount), sizes(tensor.sizes()), dtype(tensor.dtype()), isLeaf(isLeaf) {}

/// In a loop, since a history may be far longer than the stack is deep.
Node::~Node() {
  for (std::vector<Edge> rest = std::move(edges); !rest.empty();) {
    std::shared_ptr<Node> input = std::move(rest.back().input);
    rest.pop_back();
    if (input.use_count() == 1) std::ranges::move(std::exchange(input->edges, {}), std::back_inserter(rest));
  }
}

bool detail::isTracked(const Operand &operand) {
  const auto *tensor = std::get_if<Tensor>(&operand.value);
  return recordsHistory && tensor && tensor->defined() && tensor->requires_grad();
}

Tensor detail::record(Tensor result, std::span<const Dependence> dependences) {
  if (!canHaveGradient(result.dtype())) return result;
  std::shared_ptr<Node> &node = result.state().node;
  for (const auto &[input, derivative] : dependences) {
    if (!isTracked(input)) continue;
    if (!node) node = std::make_shared<Node>(result, false);
    node->edges.push_back({std::get<Tensor>(input.value).state().node, derivative});
  }
  return result;
}

Derivative detail::noDerivative(std::string cause) {
  return [cause = std::move(cause)](const Tensor &) -> Tensor { fail("backward: {}", cause); };
}

Saved::Saved(const Operand &operand) : operand_(operand) {
  auto *tensor = std::get_if<Tensor>(&operand_.value);
  if (!tensor || !recordsHistory) return;
  *tensor = tensor->detach();
  const std::shared_ptr<Storage> &storage = viewOf(*tensor).storage;
  version_ = std::make_shared<uint64_t>(storage->version);
  if (Recording *recording = currentRecording()) recording->savedVersions.push_back({storage, version_});
}

const Operand &Saved::operand() const {
  if (const auto *tensor = std::get_if<Tensor>(&operand_.value); tensor && version_)
    require(viewOf(*tensor).storage->version == *version_,
            "backward: {} is needed, and has been changed in place or by a graph", *tensor);
  return operand_;
}

bool Tensor::requires_grad() const {
  requireDefined("requires_grad", *this);
  return state().node != nullptr;
}
bool Tensor::is_leaf() const {
  requireDefined("is_leaf", *this);
  return !requires_grad() || state().node->isLeaf;
}
Tensor Tensor::grad() const {
  requireDefined("grad", *this);
  return requires_grad() ? state().node->grad : Tensor();
}
Tensor Tensor::detach() const {
  requireDefined("detach", *this);
  return Tensor(std::make_shared<TensorState>(viewOf(*this), state().names));
}

const Tensor &Tensor::requires_grad_(bool requires_grad) const {
  requireDefined("requires_grad_", *this);
  if (requires_grad == this->requires_grad()) return *this;
  require<DTypeError>(is_leaf() && canHaveGradient(dtype()),
                      "requires_grad_: {} is not a floating-point or complex leaf", *this);
  state().node = requires_grad ? std::make_shared<Node>(*this, true) : nullptr;
  return *this;
}

void Tensor::set_grad(Tensor grad) const {
  requireDefined("set_grad", *this);
  require(requires_grad() && is_leaf(), "set_grad: {} is not a leaf that requires a gradient", *this);
  if (grad.defined()) {
    requireAlike("set_grad", *this, grad);
    require(grad.sizes() == sizes(), "set_grad: {} and {} differ in size", *this, grad);
  }
  state().node->grad = std::move(grad);
}

void Tensor::register_hook(std::function<Tensor(const Tensor &)> hook) const {
  requireDefined("register_hook", *this);
  require(requires_grad(), "register_hook: {} requires no gradient", *this);
  state().node->hooks.push_back(std::move(hook));
}

void Tensor::backward(const Tensor &gradient, bool retain_graph) const {
  requireDefined("backward", *this);
  require(requires_grad(), "backward: {} requires no gradient", *this);
  require(gradient.defined() ? gradient.sizes() == sizes() && gradient.device() == device() : numel() == 1,
          "backward: {} needs a gradient of its sizes, and has {}", *this, gradient);
  NoGradGuard guard;
  std::map<uint64_t, std::pair<std::shared_ptr<Node>, Tensor>> reached;
  auto send = [&](const std::shared_ptr<Node> &node, const Tensor &part) {
    require(part.defined(), "backward: a derivative returned an undefined tensor");
    Tensor fitted = part.sum_to_size(node->sizes).to(node->dtype);
    auto [entry, isNew] = reached.try_emplace(node->order, node, fitted);
    if (!isNew) entry->second.second = entry->second.second + fitted;
  };
  send(state().node, gradient.defined() ? gradient : ones_like(*this));

  // From the latest, so that each node has all of its gradient when its turn comes.
  while (!reached.empty()) {
    auto [node, sum] = std::move(reached.extract(std::prev(reached.end())).mapped());
    for (const Derivative &hook : node->hooks)
      if (Tensor changed = hook(sum); changed.defined()) {
        requireAlike("backward: a hook", sum, changed);
        require(changed.sizes() == sum.sizes(), "backward: a hook returned {} for {}", changed, sum);
        sum = changed;
      }
    if (node->isLeaf) {
      if (node->grad.defined())
        node->grad.add_(sum);
      else
        node->grad = owned(std::move(sum));
      continue;
    }
    require(!node->edges.empty(), "backward: part of the history of {} is gone; pass retain_graph the first time",
            *this);
    for (const auto &[input, derivative] : node->edges) send(input, derivative(sum));
    if (!retain_graph) node->edges.clear();
  }
}

} // namespace weft::tensor
