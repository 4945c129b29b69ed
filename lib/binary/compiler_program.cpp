#include "binary/compiler_program.h"

#include "binary/digest.h"
#include "support/descriptor.h"
#include "support/float_controls.h"
#include "support/settings.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace weft {
namespace {

namespace fs = std::filesystem;

struct Places {
  fs::path workingDirectory;
  fs::path defaultCompiler;
};

Places findPlaces() {
  DefaultFloatControls controls;
  Dl_info library{};
  void *module = nullptr;
  dladdr1(reinterpret_cast<void *>(&findPlaces), &library, &module, RTLD_DL_LINKMAP);
  // This code is also part of weftd, whose file may have been replaced by an upgrade. A program has no name here.
  const char *name = static_cast<const link_map *>(module)->l_name;
  std::error_code ignored;
  fs::path libraryFolder =
      (*name ? fs::canonical(name, ignored) : fs::read_symlink("/proc/self/exe", ignored)).parent_path();
  return {fs::current_path(ignored), libraryFolder.parent_path() / "bin/weftc"};
}

// Found as the library loads, before the application can change directory. Never destroyed, since its threads may
// still build programs while it exits.
const Places &atLoad = *new Places(findPlaces());

template <class T> std::optional<T> readAt(const Descriptor &file, uint64_t offset) {
  T value{};
  if (pread(file.number(), &value, sizeof value, offset) != sizeof value) return std::nullopt;
  return value;
}

std::optional<std::string> buildIdIn(const Descriptor &file, const Elf64_Phdr &notes) {
  auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  for (uint64_t offset = notes.p_offset; offset < notes.p_offset + notes.p_filesz;) {
    auto note = readAt<Elf64_Nhdr>(file, offset);
    if (!note) break;
    uint64_t name = offset + sizeof *note, value = name + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && readAt<std::array<char, 4>>(file, name) == std::to_array(ELF_NOTE_GNU)) {
      std::array<char, 64> id{};
      if (pread(file.number(), id.data(), std::min<size_t>(id.size(), note->n_descsz), value) <= 0) break;
      return std::string(id.begin(), id.end());
    }
    offset = value + padded(note->n_descsz);
  }
  return std::nullopt;
}

std::optional<std::string> buildId(const Descriptor &file) {
  auto header = readAt<Elf64_Ehdr>(file, 0);
  if (!header || !std::equal(ELFMAG, &ELFMAG[SELFMAG], header->e_ident)) return std::nullopt;
  std::vector<Elf64_Phdr> segments(header->e_phnum);
  if (pread(file.number(), segments.data(), segments.size() * sizeof(Elf64_Phdr), header->e_phoff) <= 0)
    return std::nullopt;
  for (const Elf64_Phdr &segment : segments)
    if (auto id = segment.p_type == PT_NOTE ? buildIdIn(file, segment) : std::nullopt) return id;
  return std::nullopt;
}

std::string identify(const std::string &path) {
  Descriptor file = openForReading(path);
  if (auto id = buildId(file)) return digest(*id);
  // WEFT_COMPILER may name a script.
  struct stat status{};
  if (!file.isOpen() || fstat(file.number(), &status) != 0) return {};
  return digest(fmt::format("{} {} {}.{}", path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

} // namespace

CompilerProgram findCompiler() {
  std::string_view chosen = text(Setting::Compiler);
  std::string path = chosen.empty() ? atLoad.defaultCompiler : atLoad.workingDirectory / chosen;
  CompilerProgram program{path, identify(path)};
  for (char **entry = environ; entry && *entry; ++entry) program.environment.emplace_back(*entry);
  return program;
}

std::string findTranslator(const std::string &compiler) {
  std::error_code ignored;
  return fs::canonical(fs::path(compiler).replace_filename("../lib/weft/libLLVMSPIRVLib.so.22.1"), ignored);
}

} // namespace weft
