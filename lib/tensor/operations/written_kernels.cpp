#include "tensor/state.h"

namespace weft::tensor::detail {

void runKernel(Device device, const Recipe &recipe, Launch launch) {
  if (std::ranges::count(launch.global, 0)) return;
  launch.kernel = device.state().kernel(recipe);
  currentStream(device.state())->run(std::move(launch));
}

Launch launchOver(const Shape &global, const Shape &local) {
  constexpr size_t usualArguments = 12;
  Launch launch;
  launch.arguments.reserve(usualArguments);
  std::ranges::copy(global, launch.global.begin());
  if (!local.empty()) launch.local = {1, 1, 1};
  std::ranges::copy(local, launch.local.begin());
  return launch;
}

void runWritten(Recipe recipe, const Shape &global, const std::vector<Operand> &arguments, const Shape &local) {
  EngineLock lock(engineMutex());
  Launch launch = launchOver(global, local);
  std::string types;
  TypeSet used;
  std::optional<Device> device;
  for (char letter = 'A'; const Operand &argument : arguments) {
    const auto *tensor = std::get_if<Tensor>(&argument.value);
    if (!tensor) {
      addScalar(launch, std::get<Scalar>(argument.value), DType::Int64);
      continue;
    }
    device = tensor->device();
    launch.add(packedBlock(*tensor));
    used.add(tensor->dtype());
    types += fmt::format("#define {} {}\n", letter++, memoryType(tensor->dtype()));
  }
  recipe.text.insert(0, recipe.dtype ? types : used.prelude(device->state()) + types);
  runKernel(*device, recipe, std::move(launch));
}

} // namespace weft::tensor::detail
