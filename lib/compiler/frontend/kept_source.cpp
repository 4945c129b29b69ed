#include "compiler/frontend/kept_source.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Token.h>
#include <llvm/IR/Module.h>

#include "compiler/common/compile_error.h"
#include "compiler/common/kernel_layout.h"

using namespace llvm;

namespace weftc {
namespace {

class IncludeInliner final : public clang::PPCallbacks {
public:
  IncludeInliner(const clang::SourceManager &files, std::string &result) : files_(files), result_(result) {}

  void InclusionDirective(clang::SourceLocation hash, const clang::Token &keyword, StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef, StringRef, StringRef,
                          const clang::Module *, bool, clang::SrcMgr::CharacteristicKind) override {
    auto [file, start] = files_.getDecomposedLoc(hash);
    last_ = &inclusions_[file].emplace_back(Inclusion{start, files_.getFileOffset(keyword.getEndLoc())});
  }

  void FileSkipped(const clang::FileEntryRef &, const clang::Token &, clang::SrcMgr::CharacteristicKind) override {
    last_ = nullptr;
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, clang::SourceLocation) override {
    if (Inclusion *entered = std::exchange(last_, nullptr); entered && reason == LexedFileChangeReason::EnterFile)
      entered->file = file;
  }

  void EndOfMainFile() override { write(files_.getMainFileID()); }

private:
  struct Inclusion {
    unsigned start, keywordEnd;
    clang::FileID file; ///< Invalid if a guard made it skip the header.
  };

  /// The rest of each directive becomes the body of an unused macro, which spares finding its end.
  void write(clang::FileID file) {
    constexpr StringRef byteOrderMark = "\xEF\xBB\xBF";
    StringRef text = files_.getBufferData(file);
    size_t done = text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
    result_ += "#line 1\n";
    for (const Inclusion &inclusion : inclusions_.lookup(file)) {
      result_ += (text.slice(done, inclusion.start) + "\n").str();
      if (inclusion.file.isValid()) write(inclusion.file);
      result_ += ("\n\n#undef WEFT_INCLUDED\n#line " + Twine(files_.getLineNumber(file, inclusion.start)) +
                  "\n#define WEFT_INCLUDED ")
                     .str();
      done = inclusion.keywordEnd;
    }
    result_ += text.substr(done);
  }

  const clang::SourceManager &files_;
  std::string &result_;
  DenseMap<clang::FileID, std::vector<Inclusion>> inclusions_;
  Inclusion *last_ = nullptr;
};

} // namespace

std::unique_ptr<clang::PPCallbacks> createIncludeInliner(const clang::SourceManager &files, std::string &result) {
  return std::make_unique<IncludeInliner>(files, result);
}

/// Macros go into the text, since each driver splits and unquotes options in its own way.
void keepSource(Module &module, StringRef text, const CompileOptions &options) {
  std::string macros, flags = "-cl-std=" + options.standard;
  for (auto next = options.clangArguments.begin(); next != options.clangArguments.end();) {
    const std::string &flag = *next++;
    if (flag == "-D") {
      StringRef definition =
          StringRef(*next++).take_until([](char letter) { return letter == '\n' || letter == '\r'; });
      auto [name, value] = definition.split('=');
      // The blank line ends a value whose last character is a backslash.
      macros += ("#define " + name + " " + (definition.contains('=') ? value : "1") + "\n\n").str();
    } else if (flag == "-U") {
      macros += "#undef " + *next++ + "\n";
    } else if (flag == "-I") {
      ++next;
    } else if (flag != "-Werror") { // Inlined headers draw warnings that their author cannot help.
      flags += " " + flag;
    }
  }
  for (const std::string &word : options.nvidiaOptions) flags += " " + word;
  LLVMContext &context = module.getContext();
  module.getOrInsertNamedMetadata(sourcesMetadata)
      ->addOperand(
          MDNode::get(context, {MDString::get(context, (macros + text).str()), MDString::get(context, flags)}));
}

std::vector<weft::SourceUnit> keptSources(const Module &module) {
  std::vector<weft::SourceUnit> units;
  const NamedMDNode *all = module.getNamedMetadata(sourcesMetadata);
  if (!all) throw CompileError("the binary was made for one of Weft's own devices, and this one needs the source");
  for (const MDNode *unit : all->operands()) {
    auto part = [&](unsigned index) { return cast<MDString>(unit->getOperand(index))->getString().str(); };
    units.push_back({part(0), part(1)});
  }
  return units;
}

} // namespace weftc
