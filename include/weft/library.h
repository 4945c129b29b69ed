// Operators of your own. See doc/tensors.md.
#pragma once

#include "weft/schema.h"

#include <map>

namespace weft::tensor {

namespace detail {
struct OperatorEntry;
}

/// A call takes the first of these that applies and has an implementation.
enum class DispatchKey {
  Autograd, ///< An argument requires a gradient. To go on to the next key, call again under a `NoGradGuard`.
  Sparse,   ///< An argument is a `SparseTensor`.
  String,   ///< An argument is a `StringTensor`.
  Cpu,      ///< All tensors are dense, and the first one, or else the default device, is on a CPU.
  Gpu,      ///< The same on any other device.
  Default,
};

using Keywords = std::map<std::string, IValue>;

/// It gets every argument in the schema's order, with defaults filled in, and then the variadic ones.
using BoxedFunction = std::function<IValue::List(const IValue::List &arguments)>;

class OperatorHandle {
public:
  /// `name` is "namespace::name.overload". Without the overload, a call takes the first that its arguments fit.
  explicit OperatorHandle(const std::string &name);

  /// Of the first overload.
  const FunctionSchema &schema() const;

  IValue::List call_boxed(const IValue::List &arguments, const Keywords &keywords = {}) const;

  /// The last argument may be `Keywords`. Several results come as a tuple.
  template <class Result = Tensor, class... Arguments> Result call(const Arguments &...arguments) const {
    IValue::List boxed;
    Keywords keywords;
    (take(arguments, boxed, keywords), ...);
    IValue::List results = call_boxed(boxed, keywords);
    if constexpr (!std::is_void_v<Result>) try {
        return (results.size() == 1 ? results[0] : IValue(results)).to<Result>();
      } catch (const Error &error) {
        refuse(error);
      }
  }

private:
  template <class T> static void take(const T &argument, IValue::List &boxed, Keywords &) {
    boxed.emplace_back(argument);
  }
  static void take(const Keywords &given, IValue::List &, Keywords &keywords) { keywords = given; }
  [[noreturn]] void refuse(const Error &error) const;

  std::vector<std::shared_ptr<const detail::OperatorEntry>> overloads_;
};

/// Registers operators and implementations in one namespace, for as long as it lives. Several may share a namespace.
class Library {
public:
  explicit Library(std::string name_space);
  Library(const Library &) = delete;
  ~Library();

  Library &def(std::string_view schema) { return define(schema), *this; }
  /// With a `Default` implementation.
  template <class Function> Library &def(std::string_view schema, Function function) {
    return impl(define(schema), DispatchKey::Default, std::move(function));
  }

  /// `name` is "name" or "name.overload". The function's parameters and result are of types that `IValue::to` gives.
  template <class Function> Library &impl(const std::string &name, DispatchKey key, Function function) {
    return implTyped(name, key, std::function(std::move(function)));
  }
  Library &impl_boxed(const std::string &name, DispatchKey key, BoxedFunction function);

private:
  template <class Result, class... Parameters>
  Library &implTyped(const std::string &name, DispatchKey key, std::function<Result(Parameters...)> function) {
    bool spreads = checkArity(name, sizeof...(Parameters));
    return impl_boxed(name, key, [=, function = std::move(function)](const IValue::List &boxed) -> IValue::List {
      auto arguments = IValue(boxed).to<std::tuple<std::remove_cvref_t<Parameters>...>>();
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
        return {};
      } else {
        IValue result = std::apply(function, arguments);
        return spreads ? result.to<IValue::List>() : IValue::List(1, result);
      }
    });
  }

  /// Returns the name with its overload.
  std::string define(std::string_view schema);
  /// Returns whether the operator has other than one result.
  bool checkArity(const std::string &name, size_t parameters) const;

  std::string namespace_;
  std::vector<std::function<void()>> withdrawals_;
};

/// Runs OpenCL C on the current stream. The source has a kernel named `run`, and is built once for each device and `T`.
///
/// `T` is the element type of the first output. The kernel's parameters are the outputs, which must be contiguous from
/// the start of their storage, and then the inputs. A tensor arrives as a `global` pointer to its elements in row-major
/// order. A whole number arrives as a `long`, and any other as a `T` if that is `float` or wider, or else as a `float`.
/// If an input requires a gradient, a backward pass through an output throws; `with_gradient` supplies the derivative.
void run_kernel(const std::string &source, const Shape &global_size, const std::vector<Tensor> &outputs,
                const std::vector<Operand> &inputs, const Shape &local_size = {});

/// How one input's gradient follows from the result's and from the saved tensors.
struct Gradient {
  Tensor input;
  std::function<Tensor(const Tensor &gradient, const std::vector<Tensor> &saved)> derivative;
};

/// The result's values, with this history in place of their own. A backward pass throws if a saved tensor has changed.
Tensor with_gradient(const Tensor &result, const std::vector<Tensor> &saved, const std::vector<Gradient> &gradients);

} // namespace weft::tensor
