#include "compiler/cpu/emit.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/emit_code.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace weftc {
namespace {

/// lld works on files, and there may be no writable folder.
class MemoryFile {
public:
  explicit MemoryFile(StringRef contents) : descriptor_(memfd_create("weftc", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw CompileError("cannot create a file in memory: " + errnoAsErrorCode().message());
    raw_fd_ostream(descriptor_, false) << contents;
  }
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  std::string contents() const { return orThrow(errorOrToExpected(MemoryBuffer::getFile(path())))->getBuffer().str(); }

  /// lld writes to a path by way of a temporary file beside it, so this file can only be its standard output.
  void captureOutputOf(function_ref<void()> work) const {
    int original = dup(STDOUT_FILENO);
    dup2(descriptor_, STDOUT_FILENO);
    work();
    dup2(original, STDOUT_FILENO);
    close(original);
  }

private:
  int descriptor_;
};

bool hasUndefinedSymbols(StringRef object) {
  auto file = orThrow(object::ObjectFile::createObjectFile(MemoryBufferRef(object, "kernel")));
  return any_of(file->symbols(), [](const object::SymbolRef &symbol) {
    return orThrow(symbol.getFlags()) & object::SymbolRef::SF_Undefined;
  });
}

/// On older CPUs some operations, such as fma and conversions of half, become calls into these libraries.
std::vector<std::string> supportLibraries() {
  std::vector<std::string> paths;
  for (const char *name : {"libm.so.6", "libgcc_s.so.1", "libc.so.6"}) {
    link_map *library = nullptr;
    if (void *handle = dlopen(name, RTLD_LAZY);
        handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&library)) == 0)
      paths.emplace_back(library->l_name);
  }
  return paths;
}

std::string linkSharedObject(StringRef object) {
  MemoryFile input(object), output("");
  std::vector<std::string> arguments{
      "ld.lld",  "-shared", "--threads=1", "--no-undefined", "--as-needed", "--eh-frame-hdr", "--no-rosegment", "-z",
      "norelro", "-o",      "-",           input.path()};
  if (hasUndefinedSymbols(object)) append_range(arguments, supportLibraries());
  auto pointers = map_to_vector(arguments, [](const std::string &text) { return text.c_str(); });
  std::string messages;
  raw_string_ostream stream(messages);
  lld::Result result{};
  output.captureOutputOf([&] { result = lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}); });
  if (result.retCode != 0) throw InternalError(messages);
  return output.contents();
}

} // namespace

weft::Bytes emit(Module &module, TargetMachine &machine, CodeFormat format) {
  weft::Bytes code = emitCode(module, machine, format);
  return format == CodeFormat::SharedObject ? linkSharedObject(code) : code;
}

} // namespace weftc
