#include "devices/common/code_store.h"

#include "binary/compiler_client.h"
#include "support/error.h"

namespace weft::driver {

CodeStore::CodeStore(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, Target target)
    : module_(std::move(module)), target_(std::move(target)) {
  if (stored.empty()) return;
  std::string identity = codeIdentity(target_);
  for (const StoredCode &entry : stored)
    if (entry.identity == identity) generated_[{entry.kernel, entry.specialization}] = entry.code;
}

KernelCode CodeStore::get(const std::string &kernel, const Specialization &specialization) {
  std::unique_lock lock(mutex_);
  if (auto found = generated_.find({kernel, specialization}); found != generated_.end()) return found->second;
  lock.unlock();
  Reply reply = askCompiler(GenerateRequest{module_->bitcode, kernel, target_, specialization});
  addToLog(reply.log);
  lock.lock();
  require(reply.outcome == Outcome::Success, CL_OUT_OF_RESOURCES, "cannot generate code for kernel {}: {}", kernel,
          reply.log);
  return generated_[{kernel, specialization}] = std::move(reply.code);
}

std::vector<StoredCode> CodeStore::all() const {
  std::string identity = codeIdentity(target_);
  std::vector<StoredCode> stored;
  std::lock_guard lock(mutex_);
  stored.reserve(generated_.size());
  for (const auto &[key, code] : generated_) stored.push_back({identity, key.first, key.second, code});
  return stored;
}

void CodeStore::addToLog(std::string_view text) {
  std::lock_guard lock(mutex_);
  // The versions of a kernel mostly draw the same remarks.
  if (log_.find(text) == std::string::npos) log_ += text;
}

std::string CodeStore::log() const {
  std::lock_guard lock(mutex_);
  return log_;
}

} // namespace weft::driver
