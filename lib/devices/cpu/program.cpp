#include "devices/cpu/program.h"

#include "binary/compiler_client.h"
#include "devices/cpu/grouping.h"
#include "devices/cpu/job.h"
#include "devices/cpu/tuning.h"

#include <cstring>

namespace weft::cpu {
namespace {

decltype(Specialization::tags) tagsOf(const KernelInfo &kernel, const driver::ArgumentBlock &arguments) {
  decltype(Specialization::tags) tags{};
  size_t count = 0;
  for (const ArgumentInfo &argument : kernel.arguments) {
    if (argument.kind != ArgumentKind::Image && argument.kind != ArgumentKind::Sampler) continue;
    uint64_t value = 0;
    std::memcpy(&value, arguments.begin() + argument.offset, sizeof value);
    tags[count] = argument.kind == ArgumentKind::Image ? value >> abi::imageTagShift : value;
    if (++count == tags.size()) break;
  }
  return tags;
}

Specialization specialize(const KernelInfo &kernel, const driver::Launch &launch, uint64_t globalBytes) {
  const driver::Range &range = launch.range;
  Specialization specialization{.zeroOffset = range.offset == Extent{},
                                .smallIds = true,
                                .smallBuffers = std::max(launch.largestBuffer, globalBytes) <= smallBufferLimit,
                                .distinctBuffers = !launch.buffersOverlap,
                                .tags = tagsOf(kernel, launch.arguments)};
  bool fixedSize = kernel.observesGroups;
  for (size_t axis = 0; axis < 3; ++axis) {
    specialization.smallIds &= range.offset[axis] + range.global[axis] <= smallIdLimit;
    fixedSize = fixedSize && range.global[axis] % range.local[axis] == 0;
  }
  if (fixedSize) std::ranges::copy(range.local, specialization.localSize.begin());
  return specialization;
}

/// Turns `assumption` into zeros, which assume nothing, if it would be one too many beside those `made` before.
template <class Assumption> void ration(Assumption &assumption, std::set<Assumption> &made, size_t limit) {
  if (!assumption[0] || made.contains(assumption)) return;
  if (made.size() < limit)
    made.insert(assumption);
  else
    assumption = {};
}

} // namespace

Program::Program(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, CpuTarget target,
                 uint32_t threads)
    : module_(std::move(module)), target_(std::move(target)), threads_(threads), globals_(module_->globalBytes),
      versions_(module_->kernels.size()) {
  if (stored.empty()) return;
  std::string identity = codeIdentity(target_);
  for (const StoredCode &entry : stored)
    if (entry.identity == identity) generated_[{entry.kernel, entry.specialization}] = entry.code;
}

const driver::Code &Program::prepare(size_t kernel, driver::Launch &launch) {
  if (module_->globalBytes) initializeGlobals();
  const KernelInfo &info = module_->kernels[kernel];
  driver::Range &range = launch.range;
  if (info.observesGroups && range.local == Extent{})
    range.local = chooseLocalSize(range.global, target_.lanes, threads_);
  Specialization specialization = specialize(info, launch, module_->globalBytes);
  // Only a kernel that may be regrouped is sure to write long runs.
  specialization.exceedsCache = !info.observesGroups && std::min(volume(range.global) * sizeof(float),
                                                                 launch.largestBuffer) > tuning::streamedBytes;
  const Code &code = version(kernel, specialization);
  if (!info.observesGroups) range.local = regroup(range.global, code.generated.tile, threads_);
  return code;
}

const Code &Program::version(size_t kernel, Specialization specialization) {
  Versions &versions = versions_[kernel];
  std::lock_guard lock(versions.mutex);
  ration(specialization.localSize, versions.localSizes, tuning::specializedLocalSizes);
  ration(specialization.tags, versions.tags, tuning::specializedTags);
  if (auto found = versions.loaded.find(specialization); found != versions.loaded.end()) return found->second;
  const KernelInfo &info = module_->kernels[kernel];
  return versions.loaded.try_emplace(specialization, info, generate(info.name, specialization), globals_.data())
      .first->second;
}

KernelCode Program::generate(const std::string &kernel, const Specialization &specialization) {
  std::unique_lock lock(recordMutex_);
  if (auto found = generated_.find({kernel, specialization}); found != generated_.end()) return found->second;
  lock.unlock();
  Reply reply = askCompiler(GenerateRequest{module_->bitcode, kernel, target_, specialization});
  lock.lock();
  // The versions of a kernel mostly draw the same remarks.
  if (log_.find(reply.log) == std::string::npos) log_ += reply.log;
  require(reply.outcome == Outcome::Success, CL_OUT_OF_RESOURCES, "cannot generate code for kernel {}: {}", kernel,
          reply.log);
  return generated_[{kernel, specialization}] = std::move(reply.code);
}

void Program::initializeGlobals() {
  std::lock_guard lock(initializerMutex_);
  if (initializer_) return;
  static const KernelInfo &info = *new KernelInfo{.name = initializerKernel};
  auto code = std::make_unique<Code>(info, generate(info.name, {}), globals_.data());
  std::fill_n(globals_.data(), globals_.size(), std::byte{});
  driver::Command launch = driver::Launch{.code = code.get(), .range = {.local = {1, 1, 1}}};
  Workspace workspace;
  Job(launch).run(workspace, {0, 1});
  initializer_ = std::move(code);
}

std::vector<StoredCode> Program::storedCode() const {
  std::string identity = codeIdentity(target_);
  std::vector<StoredCode> stored;
  std::lock_guard lock(recordMutex_);
  stored.reserve(generated_.size());
  for (const auto &[key, code] : generated_) stored.push_back({identity, key.first, key.second, code});
  return stored;
}

std::string Program::log() const {
  std::lock_guard lock(recordMutex_);
  return log_;
}

} // namespace weft::cpu
