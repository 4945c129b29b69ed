#include "harness/spirv.h"

#include "harness/scratch_folder.h"

#include <filesystem>

namespace weft::test {
namespace {

Spirv convert(const ScratchFolder &folder, const std::string &text, const std::string &command) {
  folder.write("input", text);
  if (!folder.run(command + " input -o module.spv")) throw std::runtime_error(folder.output());
  std::string module = folder.read("module.spv");
  return {module.begin(), module.end()};
}

} // namespace

Spirv compileToSpirv(const std::string &source, const std::string &options) {
  ScratchFolder folder;
  folder.write("options", options);
  return convert(folder, source,
                 R"sh("${WEFT_TEST_PRODUCER:-${WEFT_COMPILER:-)sh" WEFTC
                 R"sh(}}" --target=spirv --options=" $(cat options)")sh");
}

Spirv assembleSpirv(const std::string &text, const std::string &version) {
  return convert({}, text, "spirv-as --target-env spv" + version);
}

} // namespace weft::test
