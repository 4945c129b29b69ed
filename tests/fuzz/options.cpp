// The options of builds and links.
#include "compiler/frontend/options.h"
#include "fuzzer.h"

namespace {

/// The user's text may reach Clang only as the value of one of three options.
void checkCompileOptions(std::string_view text) {
  std::vector<std::string> arguments =
      weftc::parseCompileOptions(text, {.features = {"cl_nv_compiler_options"}}).clangArguments;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string &flag = arguments[index];
    if (flag == "-D" || flag == "-U" || flag == "-I")
      ++index;
    else
      insist(flag == "-w" || flag == "-Werror" || flag.starts_with("-cl-"));
    insist(index < arguments.size());
  }
}

void checkLinkOptions(std::string_view text) { weftc::parseLinkOptions(text); }

} // namespace

void fuzz(std::string_view bytes) {
  for (auto check : {checkCompileOptions, checkLinkOptions}) {
    try {
      check(bytes);
    } catch (const weftc::OptionError &error) {
      insist(*error.what());
    }
  }
}
