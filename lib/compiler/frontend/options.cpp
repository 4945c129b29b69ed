#include "compiler/frontend/options.h"

#include "binary/language.h"
#include "compiler/common/math_options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr StringRef standards[] = {"CL1.0", "CL1.1", "CL1.2",    "CL2.0",    "CL3.0",
                                   "CL3.1", "CLC++", "CLC++1.0", "CLC++2021"};

/// Clang takes these as they are.
constexpr StringRef forwarded[] = {"-w",
                                   "-Werror",
                                   "-cl-single-precision-constant",
                                   "-cl-fp32-correctly-rounded-divide-sqrt",
                                   "-cl-mad-enable",
                                   "-cl-no-signed-zeros",
                                   "-cl-unsafe-math-optimizations",
                                   "-cl-finite-math-only",
                                   "-cl-fast-relaxed-math",
                                   "-cl-uniform-work-group-size"};

/// These permit something that Weft has no use for, or ask for what it always does.
constexpr StringRef withoutEffect[] = {"-cl-opt-disable", "-cl-strict-aliasing", "-cl-no-subgroup-ifp",
                                       "-cl-kernel-arg-info"};

/// A linker may ignore all of these.
constexpr StringRef linkerHints[] = {
    "-cl-denorms-are-zero", "-cl-no-signed-zeros",   "-cl-no-signed-zeroes", "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp"};

std::vector<std::string> words(StringRef text) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> found;
  cl::TokenizeGNUCommandLine(text, saver, found);
  return {found.begin(), found.end()};
}

/// `rest` has the words after it, and loses the first if that is the option's value. The GPU's own architecture is
/// always the target, so -cl-nv-arch has no effect.
void parseNvidiaOption(StringRef word, ArrayRef<std::string> &rest, weft::AssemblerOptions &options) {
  auto [name, value] = word.split('=');
  if (word == "-cl-nv-verbose") return void(options.isVerbose = true);
  if (!is_contained({"-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch"}, name))
    throw OptionError("unknown build option '" + word.str() + "'");
  if (name == word && !rest.empty()) value = rest.consume_front();
  auto number = [&](uint32_t most) {
    uint32_t parsed = 0;
    if (value.getAsInteger(10, parsed) || parsed > most)
      throw OptionError("the option '" + name.str() + "' needs a number from 0 to " + std::to_string(most));
    return parsed;
  };
  if (name == "-cl-nv-maxrregcount") options.maxRegisters = number(255);
  if (name == "-cl-nv-opt-level") options.optimizationLevel = number(4);
}

} // namespace

CompileOptions parseCompileOptions(std::string_view text, const weft::Language &language) {
  CompileOptions options;
  const bool isForNvidia = is_contained(language.features, weft::nvidiaOptionsExtension);
  std::vector<std::string> all = words(text);
  for (ArrayRef rest = all; !rest.empty();) {
    StringRef word = rest.consume_front();
    if (is_contained(mathOptions, word)) options.mathOptions.emplace_back(word);
    if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I")) {
      if (word.size() == 2 && rest.empty()) throw OptionError("the option '" + word.str() + "' needs a value");
      options.clangArguments.emplace_back(word.take_front(2));
      options.clangArguments.push_back(word.size() == 2 ? rest.consume_front() : word.drop_front(2).str());
    } else if (word.consume_front("-cl-std=") || (isForNvidia && word.consume_front("-cl-nv-cstd="))) {
      options.standard = word.upper();
      if (!is_contained(standards, options.standard))
        throw OptionError("unknown language version '" + word.str() + "'");
    } else if (isForNvidia && word.starts_with("-cl-nv-")) {
      const std::string *first = rest.begin() - 1;
      parseNvidiaOption(word, rest, options.assembler ? *options.assembler : options.assembler.emplace());
      options.nvidiaOptions.insert(options.nvidiaOptions.end(), first, rest.begin());
    } else if (word == "-g") {
      options.isDebuggable = true;
    } else if (is_contained(forwarded, word)) {
      options.clangArguments.emplace_back(word);
    } else if (!is_contained(withoutEffect, word) && word != flushDenormalsOption) {
      throw OptionError("unknown build option '" + word.str() + "'");
    }
  }
  return options;
}

LinkOptions parseLinkOptions(std::string_view text) {
  std::vector<std::string> all = words(text);
  LinkOptions options{is_contained(all, "-create-library")};
  for (StringRef word : all) {
    if (word == "-enable-link-options") {
      if (!options.createLibrary) throw OptionError("'-enable-link-options' needs '-create-library'");
    } else if (word != "-create-library" && !is_contained(linkerHints, word)) {
      throw OptionError("unknown link option '" + word.str() + "'");
    }
  }
  return options;
}

} // namespace weftc
