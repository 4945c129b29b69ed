#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char **argv) {
  testing::InitGoogleMock(&argc, argv);
  weft::test::ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  setenv("OCL_ICD_VENDORS", WEFT_ICD_FOLDER, 1);
  return RUN_ALL_TESTS();
}
