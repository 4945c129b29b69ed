#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char **argv) {
  testing::InitGoogleMock(&argc, argv);
  weft::test::ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  // A test that is copied to another machine finds the driver elsewhere.
  const char *elsewhere = std::getenv("WEFT_TEST_ICD");
  setenv("OCL_ICD_VENDORS", elsewhere ? elsewhere : WEFT_ICD_FOLDER, 1);
  // The tests do not depend on the GPUs of this machine unless they are asked to.
  setenv("WEFT_DEVICES", "cpu remote", 0);
  return RUN_ALL_TESTS();
}
