#include "compiler/common/embedded_files.h"

#define EMBED(name, path)                                                                                              \
  asm(".pushsection .rodata\n.balign 16\n" #name "Begin: .incbin \"" path "\"\n" #name "End: .byte 0\n.popsection");   \
  extern "C" __attribute__((visibility("hidden"))) const char name##Begin[], name##End[]

EMBED(weftBuiltins, WEFT_BUILTIN_ARCHIVE);
EMBED(weftLanguage, WEFT_LANGUAGE_HEADER);

namespace weftc {

std::string_view builtinArchive() { return {weftBuiltinsBegin, weftBuiltinsEnd}; }
std::string_view languageHeader() { return {weftLanguageBegin, weftLanguageEnd}; }

} // namespace weftc
