#include "CL/core/built_in/code.h"

#include "binary/compiler_client.h"

namespace weft {

BuiltInCode::Entry &BuiltInCode::entryFor(ProductPlan &plan, const Device &device) {
  // Later shapes run the general code.
  constexpr size_t maxFixedShapes = 8;
  std::lock_guard lock(mutex_);
  if (plan.gainsFromFixedShape) {
    std::string fixed = plan.fixedSource();
    const bool isKnown = entries_.contains({&device, fixed});
    if (isKnown || fixedShapes_ < maxFixedShapes) {
      fixedShapes_ += !isKnown;
      plan.source = std::move(fixed);
    }
  }
  return entries_[{&device, plan.source}];
}

BuiltProduct BuiltInCode::build(const Product &product, const Device &device, driver::Device &driver) {
  ProductPlan plan = planProduct(product, device.capabilities());
  Entry &entry = entryFor(plan, device);
  std::lock_guard building(entry.mutex);
  if (!entry.executable) {
    Reply reply = askCompiler(CompileRequest{.source = std::move(plan.source),
                                             .options = "-w",
                                             .language = device.language(),
                                             .kind = ModuleKind::Executable,
                                             .keepsSource = device.capabilities().needsSource,
                                             .inspection = device.inspection()});
    require(reply.outcome == Outcome::Success, CL_BUILD_PROGRAM_FAILURE, "{}", reply.log);
    entry.module = std::make_shared<Module>(std::move(reply.module));
    entry.executable = driver.load(entry.module, {});
  }
  return {entry.module, entry.executable, plan.range, plan.shape};
}

} // namespace weft
