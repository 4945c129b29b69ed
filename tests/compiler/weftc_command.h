#pragma once

#include "harness/scratch_folder.h"

#include <gtest/gtest.h>

namespace weft::test {

struct WithWeftc : testing::Test {
  /// Returns what it wrote to standard output and standard error.
  std::string weftc(const std::string &source, const std::string &arguments, bool succeeds = true) const {
    folder.write("a kernel.cl", source);
    EXPECT_EQ(folder.run("\"" WEFTC "\" 'a kernel.cl' " + arguments), succeeds);
    return folder.output();
  }

  ScratchFolder folder;
};

} // namespace weft::test
