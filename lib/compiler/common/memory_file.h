#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

namespace weftc {

/// For tools that work on files, where there may be no writable folder. Child processes inherit it.
class MemoryFile {
public:
  explicit MemoryFile(llvm::StringRef contents = "");
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  std::string contents() const;

  /// For a tool in this process that writes to a path by way of a temporary file beside it, as lld does. Then this file
  /// can only be its standard output.
  void captureOutputOf(llvm::function_ref<void()> work) const;

private:
  int descriptor_;
};

} // namespace weftc
