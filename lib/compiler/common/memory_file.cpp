#include "compiler/common/memory_file.h"

#include "compiler/common/compile_error.h"

#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace weftc {

MemoryFile::MemoryFile(StringRef contents) : descriptor_(memfd_create("weftc", 0)) {
  if (descriptor_ < 0) throw CompileError("cannot create a file in memory: " + errnoAsErrorCode().message());
  raw_fd_ostream(descriptor_, false) << contents;
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::contents() const {
  return orThrow(errorOrToExpected(MemoryBuffer::getFile(path())))->getBuffer().str();
}

void MemoryFile::captureOutputOf(function_ref<void()> work) const {
  int original = dup(STDOUT_FILENO);
  dup2(descriptor_, STDOUT_FILENO);
  work();
  dup2(original, STDOUT_FILENO);
  close(original);
}

} // namespace weftc
