#pragma once

#include "binary/compiler_client.h"
#include "harness/child.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <map>

namespace weft::test {

/// Puts stand_in_compiler.cpp in the place of weftc, with an empty cache.
class WithStandIn : public testing::Test {
protected:
  WithStandIn();
  ~WithStandIn() override;

  /// Sets an environment variable until the test ends.
  void set(const std::string &variable, const std::string &value);

  static Reply ask(const std::string &order, const std::string &file = "", const std::string &directory = "") {
    return askCompiler(CompileRequest{.source = order, .options = file, .directory = directory});
  }

  ScratchFolder folder;

private:
  std::map<std::string, std::optional<std::string>> original_;
};

} // namespace weft::test
