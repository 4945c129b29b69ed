#include "cuda/ptxas.h"

#include "harness/scratch_folder.h"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <span>

namespace weft::test {

unsigned Assembly::numberBefore(const std::string &words) const {
  unsigned sum = 0;
  for (size_t end = 0; (end = log.find(" " + words, end + 1)) != std::string::npos;)
    sum += std::stoul(log.substr(log.rfind(' ', end - 1)));
  return sum;
}

size_t Assembly::instructions() const {
  // From sm_70 on, an instruction has 16 bytes, and its operation is in the low 12 bits.
  constexpr size_t size = 16;
  auto isNop = [](const char *instruction) { return instruction[0] == 0x18 && (instruction[1] & 0xF) == 9; };
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(cubin.data());
  size_t count = 0;
  for (const Elf64_Shdr &section :
       std::span(reinterpret_cast<const Elf64_Shdr *>(&cubin[header.e_shoff]), header.e_shnum)) {
    if (section.sh_type != SHT_PROGBITS || !(section.sh_flags & SHF_EXECINSTR)) continue;
    size_t end = section.sh_size;
    while (isNop(&cubin[section.sh_offset + end - size])) end -= size;
    count += end / size;
  }
  return count;
}

bool isForOneArchitecture(std::string_view ptx) {
  const size_t end = ptx.find('\n', ptx.find(".target"));
  return end != std::string_view::npos && ptx[end - 1] == 'a';
}

Assembly assemble(std::string_view ptx, unsigned architecture, const std::string &options) {
  ScratchFolder folder;
  folder.write("in.ptx", ptx);
  bool succeeded = folder.run(fmt::format("ptxas -v -arch=sm_{}{} {} in.ptx -o out.cubin", architecture,
                                          isForOneArchitecture(ptx) ? "a" : "", options));
  return {succeeded, folder.output(), folder.read("out.cubin")};
}

} // namespace weft::test
