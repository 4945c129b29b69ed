#pragma once

namespace clang {
class CompilerInstance;
} // namespace clang

namespace weftc {

/// Makes Clang's SPIR target take the syntax and the constraints of inline PTX. It comes before the preprocessor.
void allowPtxConstraints(clang::CompilerInstance &compiler);

} // namespace weftc
