#include "tensor/state.h"
#include "weft/library.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// The kernel has no derivative, so a backward pass must stop at its output unless `with_gradient` supplies one.
void markAsKernelOutput(const Tensor &output, bool hasTrackedInput) {
  TensorState &state = output.state();
  if (!is_floating_point(output.dtype()) && !is_complex(output.dtype())) return;
  if (output.requires_grad() ? output.is_leaf() || !isGradEnabled() : !hasTrackedInput) return;
  state.node = std::make_shared<Node>(output, false);
  state.node->edges.push_back({nullptr, noDerivative("an output of run_kernel has no derivative; see with_gradient")});
  if (Tensor base(state.isView ? state.family->base.lock() : nullptr); base.defined()) markAsKernelOutput(base, true);
}

} // namespace

void run_kernel(const std::string &source, const Shape &global_size, const std::vector<Tensor> &outputs,
                const std::vector<Operand> &inputs, const Shape &local_size) try {
  require(!outputs.empty(), "there is no output");
  require(!global_size.empty() && global_size.size() <= 3 &&
              (local_size.empty() || local_size.size() == global_size.size()),
          "{} in groups of {} is not a range of one to three dimensions", global_size, local_size);
  for (const Shape *sizes : {&global_size, &local_size}) countOf(*sizes);
  const Tensor &first = outputs[0];
  requireDefined("its outputs", first);
  const DType dtype = first.dtype();
  EngineLock lock(engineMutex());
  Launch launch = launchOver(global_size, local_size);
  launch.isUsers = true;
  for (const Tensor &output : outputs) {
    requireSameDevice("its tensors", first, output);
    require(output.is_contiguous() && output.storage_offset() == 0,
            "the output {} is not contiguous from the start of its storage", output);
    require(!isTracked(output) || !output.is_leaf(), "the output {} requires a gradient; see with_gradient", output);
    launch.add(viewOf(output).forWriting());
  }
  for (const Operand &input : inputs) {
    if (const auto *tensor = std::get_if<Tensor>(&input.value)) {
      requireSameDevice("its tensors", first, *tensor);
      launch.add(packedBlock(*tensor));
    } else {
      const auto &number = std::get<Scalar>(input.value);
      addScalar(launch, number, number.dtype() < DType::Float16 ? DType::Int64 : std::max(dtype, DType::Float32));
    }
  }
  std::string_view text = source;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  runKernel(first.device(),
            {fmt::format("{}#define T {}\n#line 1\n{}", TypeSet{dtype}.prelude(first.device().state()),
                         memoryType(dtype), text),
             {},
             {},
             "run"},
            std::move(launch));
  for (const Tensor &output : outputs) markAsKernelOutput(output, std::ranges::any_of(inputs, isTracked));
} catch (const Error &error) {
  fail("run_kernel: {}", error.what());
}

Tensor with_gradient(const Tensor &result, const std::vector<Tensor> &saved, const std::vector<Gradient> &gradients) {
  requireDefined("with_gradient", result);
  for (const Tensor &tensor : saved) requireDefined("with_gradient", tensor);
  std::vector<Dependence> dependences;
  dependences.reserve(gradients.size());
  for (const Gradient &gradient : gradients)
    dependences.push_back({gradient.input, [derivative = gradient.derivative,
                                            kept = std::vector<Saved>(saved.begin(), saved.end())](const Tensor &g) {
                             std::vector<Tensor> tensors(kept.size());
                             std::ranges::transform(kept, tensors.begin(), &Saved::operator*);
                             return derivative(g, tensors);
                           }});
  return record(result.detach(), dependences);
}

} // namespace weft::tensor
