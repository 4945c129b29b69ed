#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/Support/Error.h>

#include <stdexcept>

namespace weftc {

/// The program cannot be compiled; the message goes to the build log. LLVM is built without exceptions, so this is
/// never thrown from a callback.
class CompileError : public std::runtime_error {
public:
  explicit CompileError(const llvm::Twine &cause) : std::runtime_error(cause.str()) {}
};

/// A fault in Weft, not in the program.
class InternalError : public CompileError {
public:
  explicit InternalError(const llvm::Twine &cause) : CompileError("internal compiler error: " + cause) {}
};

template <class T> T orThrow(llvm::Expected<T> value) {
  if (!value) throw CompileError(llvm::toString(value.takeError()));
  return std::move(*value);
}

} // namespace weftc
