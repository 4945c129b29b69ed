#include "compiler/cpu/emit.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/emit_code.h"
#include "compiler/common/memory_file.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <dlfcn.h>
#include <link.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace weftc {
namespace {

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

std::string linkSharedObject(StringRef object, const Triple &triple) {
  MemoryFile input(object), output("");
  std::vector<std::string> arguments{"ld.lld",         "-shared", "--threads=1", "--as-needed", "--eh-frame-hdr",
                                     "--no-rosegment", "-z",      "norelro",     "-o",          "-",
                                     input.path()};
  // The libraries of another instruction set are not at hand. There the loader looks among those of the process.
  if (hasUndefinedSymbols(object) && triple.getArch() == Triple(sys::getProcessTriple()).getArch()) {
    arguments.emplace_back("--no-undefined");
    append_range(arguments, supportLibraries());
  }
  auto pointers = map_to_vector(arguments, [](const std::string &text) { return text.c_str(); });
  std::string messages;
  raw_string_ostream stream(messages);
  lld::Result result{};
  output.captureOutputOf([&] { result = lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}); });
  if (result.retCode != 0) throw InternalError(messages);
  return output.contents();
}

} // namespace

weft::Bytes emit(Module &module, TargetMachine &machine, CodeFormat format, bool keepsOrder) {
  // Each run of lld resets LLVM's options, and one counts as given only if its position is not zero.
  auto set = [](StringRef option, bool isOn) {
    cl::getRegisteredOptions()[option]->addOccurrence(1, option, isOn ? "true" : "false");
  };
  set("enable-misched", !keepsOrder);
  // These processors reorder instructions by themselves, so scheduling twice only takes time.
  set("post-RA-scheduler", false);
  // Moving loads together, so that they pair up, costs more registers than it saves instructions.
  set("misched-cluster", false);
  weft::Bytes code = emitCode(module, machine, format);
  return format == CodeFormat::SharedObject ? linkSharedObject(code, machine.getTargetTriple()) : code;
}

} // namespace weftc
