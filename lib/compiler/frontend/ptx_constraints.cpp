#include "compiler/frontend/ptx_constraints.h"

#include <clang/Basic/Builtins.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>

using namespace llvm;

namespace weftc {
namespace {

/// Clang does not export its class for SPIR, so this copies its data and passes on what that class overrides.
class SpirWithPtx final : public clang::TargetInfo {
public:
  explicit SpirWithPtx(clang::TargetInfo &spir) : TargetInfo(spir), spir_(&spir) {
    // Braces open a scope in PTX.
    NoAsmVariants = true;
  }

  bool validateAsmConstraint(const char *&name, ConstraintInfo &info) const override {
    if (!StringRef("hlfd").contains(*name)) return false;
    info.setAllowsRegister();
    return true;
  }

  void getTargetDefines(const clang::LangOptions &options, clang::MacroBuilder &macros) const override {
    spir_->getTargetDefines(options, macros);
  }
  SmallVector<clang::Builtin::InfosShard> getTargetBuiltins() const override { return spir_->getTargetBuiltins(); }
  BuiltinVaListKind getBuiltinVaListKind() const override { return spir_->getBuiltinVaListKind(); }
  std::string_view getClobbers() const override { return {}; }
  ArrayRef<const char *> getGCCRegNames() const override { return {}; }
  ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }
  bool hasFeature(StringRef feature) const override { return spir_->hasFeature(feature); }
  bool useFP16ConversionIntrinsics() const override { return spir_->useFP16ConversionIntrinsics(); }
  bool hasBitIntType() const override { return spir_->hasBitIntType(); }
  bool hasInt128Type() const override { return spir_->hasInt128Type(); }
  clang::CallingConv getDefaultCallingConv() const override { return spir_->getDefaultCallingConv(); }
  CallingConvCheckResult checkCallingConvention(clang::CallingConv convention) const override {
    return spir_->checkCallingConvention(convention);
  }
  std::optional<unsigned> getDWARFAddressSpace(unsigned space) const override {
    return spir_->getDWARFAddressSpace(space);
  }

private:
  const IntrusiveRefCntPtr<clang::TargetInfo> spir_;
};

} // namespace

void allowPtxConstraints(clang::CompilerInstance &compiler) {
  compiler.setTarget(new SpirWithPtx(compiler.getTarget()));
}

} // namespace weftc
