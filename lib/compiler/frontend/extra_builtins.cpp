#include "compiler/frontend/extra_builtins.h"

#include "binary/language.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>

using namespace llvm;
using clang::QualType;

namespace weftc {
namespace {

/// Clang ends the search for a name that is in its table, even if the language version hides it. A macro therefore
/// puts this before such a name.
constexpr StringRef backportPrefix = "__weft_backport_";

class ExtraBuiltins : public clang::ExternalSemaSource {
public:
  ExtraBuiltins(clang::CompilerInstance &compiler, const weft::Language &language)
      : compiler_(compiler), language_(language) {}

  bool LookupUnqualified(clang::LookupResult &result, clang::Scope *) override {
    const clang::IdentifierInfo *identifier = result.getLookupName().getAsIdentifierInfo();
    if (!identifier || result.getLookupKind() != clang::Sema::LookupOrdinaryName || result.isForRedeclaration())
      return false;
    StringRef name = identifier->getName();
    bool isBackport = name.consume_front(backportPrefix);
    constexpr StringRef prefixes[] = {"intel_sub_group_", "__weft_opaque_", "async_work_group_copy_", "clock_read_",
                                      "weft_dot_"};
    if (!isBackport && none_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); })) return false;

    auto [overloads, isNew] = declared_.try_emplace(identifier);
    if (isNew)
      for (const Signature &signature : isBackport ? Signatures{idSignature(name)} : signaturesOf(name))
        overloads->second.push_back(declare(name, signature));
    for (clang::FunctionDecl *overload : overloads->second) result.addDecl(overload);
    result.resolveKind();
    return !result.empty();
  }

private:
  /// The result, and then the parameters.
  using Signature = SmallVector<QualType, 4>;
  using Signatures = std::vector<Signature>;

  clang::ASTContext &ast() const { return compiler_.getASTContext(); }
  bool offers(StringRef feature) const { return is_contained(language_.features, feature); }
  QualType vectorOf(QualType element, unsigned size) const {
    return size == 1 ? element : ast().getExtVectorType(element, size);
  }

  Signature idSignature(StringRef name) const {
    return {name.ends_with("_linear_id") ? ast().getSizeType() : QualType(ast().UnsignedIntTy)};
  }

  Signatures signaturesOf(StringRef name) const {
    if (name == "__weft_opaque_event") return {{ast().OCLClkEventTy, ast().UnsignedLongTy}};
    if (name == "__weft_opaque_queue") return {{ast().OCLQueueTy, ast().UnsignedLongTy}};
    if (name == "__weft_opaque_reservation") return {{ast().OCLReserveIDTy, ast().UnsignedLongTy}};
    if (name.consume_front("weft_dot_")) return bfloatDots(name);
    if (name.consume_front("async_work_group_copy_")) return asyncCopies(name);
    if (!name.consume_front("clock_read_")) return intelSignatures(name);
    const bool isSplit = name.consume_front("hilo_");
    if (!offers(("__opencl_c_kernel_clock_scope_" + name).str())) return {};
    return {{isSplit ? vectorOf(ast().UnsignedIntTy, 2) : QualType(ast().UnsignedLongTy)}};
  }

  Signatures bfloatDots(StringRef suffix) const {
    if (suffix != "bfloat16" || !offers(weft::bfloatDotExtension)) return {};
    Signatures all;
    for (unsigned size : {1, 2, 3, 4, 8, 16}) {
      const QualType pairs = vectorOf(ast().UnsignedIntTy, size), sum = vectorOf(ast().FloatTy, size);
      all.push_back({sum, pairs, pairs, sum});
    }
    return all;
  }

  Signatures asyncCopies(StringRef suffix) const {
    if (suffix == "fence" && offers("cl_khr_async_work_group_copy_fence")) return {{ast().VoidTy, ast().UnsignedIntTy}};
    if ((suffix != "2D2D" && suffix != "3D3D") || !offers("cl_khr_extended_async_copies")) return {};
    Signatures all;
    using enum clang::LangAS;
    for (auto [target, source] : {std::pair{opencl_local, opencl_global}, {opencl_global, opencl_local}}) {
      Signature &signature = all.emplace_back(Signature{
          ast().OCLEventTy, ast().getPointerType(ast().getAddrSpaceQualType(ast().VoidTy, target)), ast().getSizeType(),
          ast().getPointerType(ast().getAddrSpaceQualType(ast().VoidTy.withConst(), source))});
      signature.append(suffix == "2D2D" ? 6 : 9, ast().getSizeType());
      signature.push_back(ast().OCLEventTy);
    }
    return all;
  }

  Signatures intelSignatures(StringRef name) const {
    if (!offers("cl_intel_subgroups")) return {};
    name.consume_front("intel_sub_group_");
    if (name == "shuffle" || name == "shuffle_xor") return shuffles(1);
    if (name == "shuffle_down" || name == "shuffle_up") return shuffles(2);
    if (name.consume_front("block_read")) return blockAccesses(name, false);
    if (name.consume_front("block_write")) return blockAccesses(name, true);

    auto [kind, operation] = name.rsplit('_');
    bool isArithmetic = is_contained<StringRef>({"reduce", "scan_inclusive", "scan_exclusive"}, kind) &&
                        is_contained<StringRef>({"add", "min", "max"}, operation);
    Signatures all;
    for (QualType type : {ast().CharTy, ast().UnsignedCharTy, ast().ShortTy, ast().UnsignedShortTy}) {
      if (isArithmetic) all.push_back({type, type});
      if (name == "broadcast") all.push_back({type, type, ast().UnsignedIntTy});
    }
    return all;
  }

  Signatures shuffles(unsigned sources) const {
    Signatures all;
    for (QualType element :
         {ast().CharTy, ast().UnsignedCharTy, ast().ShortTy, ast().UnsignedShortTy, ast().IntTy, ast().UnsignedIntTy,
          ast().LongTy, ast().UnsignedLongTy, ast().HalfTy, ast().FloatTy, ast().DoubleTy})
      for (unsigned size : {1, 2, 3, 4, 8, 16})
        all.emplace_back(1 + sources, vectorOf(element, size)).push_back(ast().UnsignedIntTy);
    return all;
  }

  /// `suffix` is as "_us4".
  Signatures blockAccesses(StringRef suffix, bool writes) const {
    QualType element = ast().UnsignedIntTy;
    for (auto [code, type] : {std::pair{"_uc", ast().UnsignedCharTy},
                              {"_us", ast().UnsignedShortTy},
                              {"_ui", ast().UnsignedIntTy},
                              {"_ul", ast().UnsignedLongTy}}) {
      if (!suffix.consume_front(code)) continue;
      element = type;
      break;
    }
    if (!is_contained<StringRef>({"", "2", "4", "8"}, suffix) && (suffix != "16" || ast().getTypeSize(element) > 16))
      return {};
    QualType data = vectorOf(element, suffix.empty() ? 1 : std::stoi(suffix.str()));

    Signatures all;
    auto add = [&](std::initializer_list<QualType> block) {
      Signature &signature = all.emplace_back(1, writes ? QualType(ast().VoidTy) : data);
      signature.append(block);
      if (writes) signature.push_back(data);
    };
    using enum clang::LangAS;
    for (clang::LangAS space : {opencl_global, opencl_local, opencl_generic})
      if (space != opencl_generic || ast().getLangOpts().OpenCLGenericAddressSpace)
        add({ast().getPointerType(ast().getAddrSpaceQualType(writes ? element : element.withConst(), space))});
    for (QualType image : {writes ? ast().OCLImage2dWOTy : ast().OCLImage2dROTy, ast().OCLImage2dRWTy})
      add({image, vectorOf(ast().IntTy, 2)});
    return all;
  }

  clang::FunctionDecl *declare(StringRef name, ArrayRef<QualType> signature) const {
    QualType type =
        ast().getFunctionType(signature.front(), signature.drop_front(), ast().getTargetInfo().getDefaultCallingConv());
    auto *function = clang::FunctionDecl::Create(ast(), ast().getTranslationUnitDecl(), {}, {}, &ast().Idents.get(name),
                                                 type, nullptr, clang::SC_Extern);
    SmallVector<clang::ParmVarDecl *> parameters;
    for (QualType parameter : signature.drop_front()) {
      parameters.push_back(
          clang::ParmVarDecl::Create(ast(), function, {}, {}, nullptr, parameter, nullptr, clang::SC_None, nullptr));
      parameters.back()->setScopeInfo(0, parameters.size() - 1);
    }
    function->setParams(parameters);
    function->setImplicit();
    if (name.starts_with("__weft_"))
      function->addAttr(clang::AsmLabelAttr::CreateImplicit(ast(), name));
    else
      function->addAttr(clang::OverloadableAttr::CreateImplicit(ast()));
    return function;
  }

  clang::CompilerInstance &compiler_;
  const weft::Language &language_;
  DenseMap<const clang::IdentifierInfo *, std::vector<clang::FunctionDecl *>> declared_;
};

} // namespace

void declareExtraBuiltins(clang::CompilerInstance &compiler, const weft::Language &language) {
  compiler.setExternalSemaSource(makeIntrusiveRefCnt<ExtraBuiltins>(compiler, language));
}

std::vector<std::string> backportArguments(const weft::Language &language) {
  std::vector<std::string> arguments;
  auto backport = [&](StringRef name) { arguments.push_back(("-D" + name + "=" + backportPrefix + name).str()); };
  backport("get_local_linear_id");
  backport("get_global_linear_id");
  if (is_contained(language.features, "__opencl_c_subgroups")) {
    backport("get_enqueued_num_sub_groups");
    // Clang's table asks only for these macros.
    arguments.emplace_back("-D__opencl_subgroup_builtins=1");
    for (const std::string &feature : language.features)
      if (feature.starts_with("cl_khr_subgroup") || feature.starts_with("cl_intel_subgroup"))
        arguments.push_back("-D" + feature + "=1");
  }
  return arguments;
}

} // namespace weftc
