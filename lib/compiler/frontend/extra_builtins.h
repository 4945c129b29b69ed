// Declares the built-in functions that Clang's own table lacks: those of cl_intel_subgroups and its companions, and a
// few ids that Clang has only from OpenCL C 2.0 on.
//
// Like Clang's, they are declared when a name is not found. So they cost other programs no time, and a program may
// define a function of the same name.
#pragma once

#include <string>
#include <vector>

namespace weft {
struct Language;
}

namespace clang {
class CompilerInstance;
}

namespace weftc {

/// Call it once the preprocessor exists, and before parsing. `language` must outlive the compilation.
void declareExtraBuiltins(clang::CompilerInstance &compiler, const weft::Language &language);

/// The options that make the ids and the sub-group functions of OpenCL C 2.0 visible in an earlier version.
std::vector<std::string> backportArguments(const weft::Language &language);

} // namespace weftc
