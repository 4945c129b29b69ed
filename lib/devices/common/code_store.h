#pragma once

#include "binary/program_binary.h"

#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace weft::driver {

/// A program's machine code for one target, from its binary or else from the compiler. Any thread may call any method.
class CodeStore {
public:
  CodeStore(std::shared_ptr<const Module> module, std::span<const StoredCode> stored, Target target);

  const Module &module() const { return *module_; }
  const Target &target() const { return target_; }

  /// Throws CL_OUT_OF_RESOURCES with the compiler's words.
  KernelCode get(const std::string &kernel, const Specialization &specialization);

  std::vector<StoredCode> all() const;
  std::string log() const;
  /// For what a GPU's own compiler says.
  void addToLog(std::string_view text);

private:
  const std::shared_ptr<const Module> module_;
  const Target target_;

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, Specialization>, KernelCode> generated_;
  std::string log_;
};

} // namespace weft::driver
