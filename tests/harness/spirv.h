#pragma once

#include <string>
#include <vector>

namespace weft::test {

using Spirv = std::vector<char>;

/// What `weftc --target=spirv` makes of the source. Throws its messages if it fails.
/// WEFT_TEST_PRODUCER names another program that takes the same arguments, such as clang_to_spirv.sh.
Spirv compileToSpirv(const std::string &source, const std::string &options = "");

/// `version` is as in "1.4".
Spirv assembleSpirv(const std::string &text, const std::string &version = "1.2");

} // namespace weft::test
