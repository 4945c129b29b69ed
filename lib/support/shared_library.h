#pragma once

#include <string>

namespace weft {

/// A library that is opened at run time, so that Weft also works where it is missing. It is never closed.
class SharedLibrary {
public:
  /// `title` names it in messages, as in "NVIDIA's driver". Throws CL_DEVICE_NOT_FOUND if it cannot be opened.
  SharedLibrary(const char *file, std::string title);

  /// Throws CL_DEVICE_NOT_FOUND if it has no such function.
  template <class Function> void find(Function *&function, const char *symbol) const {
    function = reinterpret_cast<Function *>(addressOf(symbol));
  }

private:
  void *addressOf(const char *symbol) const;

  void *handle_;
  std::string title_;
};

// For a table of functions: each takes the name of a C function that a header declares.
#define WEFT_DECLARE_FUNCTION(name) decltype(&::name) name; // NOLINT(bugprone-macro-parentheses)
#define WEFT_FIND_FUNCTION(name) library.find(functions.name, #name);

} // namespace weft
