#include "compiler/common/debug_info.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace weftc {

std::string placeOf(const llvm::DILocation *location) {
  if (!location || location->getLine() == 0) return "<unknown line>";
  return (location->getFilename() + ":" + llvm::Twine(location->getLine())).str();
}

} // namespace weftc
