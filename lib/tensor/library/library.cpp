// The registry of operators, and dispatch.
#include "tensor/library/binding.h"
#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::array keyNames{"Autograd", "Sparse", "String", "Cpu", "Gpu", "Default"};

} // namespace

struct detail::OperatorEntry {
  const FunctionSchema schema;
  std::array<std::shared_ptr<const BoxedFunction>, keyNames.size()> functions = {};
};

namespace {

/// No user's code runs under its lock.
struct Registry {
  std::mutex mutex;
  std::multimap<std::string, std::shared_ptr<OperatorEntry>>
      byName; ///< Overloads are in the order of their definition.

  /// Needs the lock. Null if there is none.
  std::shared_ptr<OperatorEntry> find(const std::string &name, std::string_view overload) const {
    for (auto [entry, end] = byName.equal_range(name); entry != end; ++entry)
      if (entry->second->schema.overload_name == overload) return entry->second;
    return nullptr;
  }

  std::shared_ptr<OperatorEntry> at(const std::string &fullName) const {
    size_t dot = std::min(fullName.find('.'), fullName.size());
    auto entry = find(fullName.substr(0, dot), std::string_view(fullName).substr(std::min(dot + 1, fullName.size())));
    require(entry != nullptr, "there is no operator {}", fullName);
    return entry;
  }
};

/// Never destroyed, since a `Library` may be static.
Registry &registry() {
  static Registry &only = *new Registry;
  return only;
}

[[noreturn]] void refuse(const FunctionSchema &schema, std::string_view cause) {
  fail("{}: {}", to_string(schema), cause);
}

/// What the tensors among a call's arguments are like.
struct Traits {
  std::vector<Tensor> tracked;
  bool hasSparse = false, hasStrings = false;
  std::optional<Device> device;

  void add(const IValue &value) {
    const auto *tensor = std::get_if<Tensor>(&value.value);
    if (const auto *sparse = std::get_if<SparseTensor>(&value.value)) tensor = &sparse->values();
    hasSparse |= value.is<SparseTensor>();
    hasStrings |= value.is<StringTensor>();
    if (tensor && isTracked(*tensor)) tracked.push_back(*tensor);
    if (tensor && tensor->defined() && !device) device = tensor->device();
    if (const auto *list = std::get_if<IValue::List>(&value.value))
      for (const IValue &element : *list) add(element);
  }
};

std::shared_ptr<const BoxedFunction> dispatch(const OperatorEntry &entry, const Traits &traits) {
  using enum DispatchKey;
  const DispatchKey own = traits.hasSparse                                            ? Sparse
                          : traits.hasStrings                                         ? String
                          : (traits.device ? *traits.device : Device()).state().isCpu ? Cpu
                                                                                      : Gpu;
  std::lock_guard lock(registry().mutex);
  for (DispatchKey key : {traits.tracked.empty() ? own : Autograd, own, Default})
    if (const auto &function = entry.functions[static_cast<size_t>(key)]) return function;
  fail("it has no implementation for {}, and no Default", keyNames[static_cast<size_t>(own)]);
}

/// Gives the tensors that have no history one that refuses a backward pass.
void refuseBackward(IValue &result, std::span<const Dependence> dependences) {
  auto refusing = [&](const Tensor &tensor) {
    return tensor.defined() && !tensor.requires_grad() ? record(tensor.detach(), dependences) : tensor;
  };
  if (auto *tensor = std::get_if<Tensor>(&result.value)) *tensor = refusing(*tensor);
  if (auto *sparse = std::get_if<SparseTensor>(&result.value))
    *sparse = sparse->with_values(refusing(sparse->values()));
  if (auto *list = std::get_if<IValue::List>(&result.value))
    for (IValue &element : *list) refuseBackward(element, dependences);
}

IValue::List callImplementation(const OperatorEntry &entry, const IValue::List &arguments) {
  Traits traits;
  for (const IValue &argument : arguments) traits.add(argument);
  const uint64_t reads = hostReadCount();
  IValue::List results = (*dispatch(entry, traits))(arguments);
  // A result without a history is a constant, unless the implementation may have computed it on the host.
  if (traits.tracked.empty() || hostReadCount() == reads) return results;
  std::vector<Dependence> dependences;
  dependences.reserve(traits.tracked.size());
  for (const Tensor &input : traits.tracked)
    dependences.push_back({input, noDerivative(entry.schema.name + " has no derivative; see with_gradient")});
  for (IValue &result : results) refuseBackward(result, dependences);
  return results;
}

} // namespace

OperatorHandle::OperatorHandle(const std::string &name) {
  std::lock_guard lock(registry().mutex);
  for (auto [entry, end] = registry().byName.equal_range(name); entry != end; ++entry)
    overloads_.push_back(entry->second);
  if (overloads_.empty()) overloads_.push_back(registry().at(name));
}

const FunctionSchema &OperatorHandle::schema() const { return overloads_.front()->schema; }

void OperatorHandle::refuse(const Error &error) const { tensor::refuse(schema(), error.what()); }

IValue::List OperatorHandle::call_boxed(const IValue::List &arguments, const Keywords &keywords) const {
  std::vector<std::string> mismatches;
  for (const std::shared_ptr<const OperatorEntry> &entry : overloads_) {
    std::optional<IValue::List> bound;
    try {
      bound = bindArguments(entry->schema, arguments, keywords);
      return bindResults(entry->schema, callImplementation(*entry, *bound));
    } catch (const Error &error) {
      if (bound) tensor::refuse(entry->schema, error.what());
      mismatches.push_back(fmt::format("{}: {}", to_string(entry->schema), error.what()));
    }
  }
  fail("{}", fmt::join(mismatches, "\n"));
}

Library::Library(std::string name_space) : namespace_(std::move(name_space)) {}

Library::~Library() {
  for (const std::function<void()> &withdraw : withdrawals_) withdraw();
}

std::string Library::define(std::string_view text) {
  FunctionSchema schema = parse_schema(text);
  const std::string prefix = namespace_ + "::";
  if (schema.name.find(':') == std::string::npos) schema = parse_schema(prefix + to_string(schema));
  if (!schema.name.starts_with(prefix)) refuse(schema, "it is not in the library's namespace, " + namespace_);
  try {
    checkDefaults(schema);
  } catch (const Error &error) {
    refuse(schema, error.what());
  }

  std::lock_guard lock(registry().mutex);
  if (auto earlier = registry().find(schema.name, schema.overload_name))
    refuse(schema, "it is already defined, as " + to_string(earlier->schema));
  auto place = registry().byName.emplace(schema.name, std::make_shared<OperatorEntry>(schema));
  withdrawals_.emplace_back([place] {
    std::shared_ptr<OperatorEntry> last = place->second;
    std::lock_guard lock(registry().mutex);
    registry().byName.erase(place);
  });
  return schema.name.substr(prefix.size()) + "." + schema.overload_name;
}

bool Library::checkArity(const std::string &name, size_t parameters) const {
  std::lock_guard lock(registry().mutex);
  const FunctionSchema &schema = registry().at(namespace_ + "::" + name)->schema;
  if (schema.is_vararg) refuse(schema, "a variadic operator needs a boxed implementation");
  if (parameters != schema.arguments.size())
    refuse(schema, fmt::format("the implementation has {} parameters", parameters));
  return schema.is_varret || schema.returns.size() != 1;
}

Library &Library::impl_boxed(const std::string &name, DispatchKey key, BoxedFunction function) {
  const auto index = static_cast<size_t>(key);
  std::lock_guard lock(registry().mutex);
  std::shared_ptr<OperatorEntry> entry = registry().at(namespace_ + "::" + name);
  if (!function) refuse(entry->schema, "the implementation is empty");
  if (entry->functions[index])
    refuse(entry->schema, fmt::format("it already has an implementation for {}", keyNames[index]));
  entry->functions[index] = std::make_shared<BoxedFunction>(std::move(function));
  withdrawals_.emplace_back([entry, index] {
    std::shared_ptr<const BoxedFunction> last;
    std::lock_guard lock(registry().mutex);
    last.swap(entry->functions[index]);
  });
  return *this;
}

} // namespace weft::tensor
