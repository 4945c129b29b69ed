// Which drivers the proxy wraps. The contract suite also runs on it.
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <fstream>

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Proxy : testing::Test {
  Proxy() { std::ifstream(OTHER_ICD) >> library; }

  std::string list(const std::string &settings) const {
    EXPECT_TRUE(folder.run("WEFT_LOG=1 WEFT_DEVICES=proxy " + settings + " clinfo --list"));
    return folder.output();
  }

  ScratchFolder folder;
  std::string library;
};

TEST_F(Proxy, LeavesOutWhatDoesNotLoadAndSaysWhy) {
  folder.write("my drivers/a.icd", "libmissing.so\n");
  folder.write("my drivers/b.icd", "libm.so.6\n");
  folder.write("my drivers/c.icd", "");
  folder.write("my drivers/d.icd", "\xEF\xBB\xBF" + library + " \r\n");
  EXPECT_THAT(list("WEFT_PROXY='my drivers:none.icd'"),
              AllOf(HasSubstr("Device #0"), Not(HasSubstr("Device #1")),
                    HasSubstr("a.icd: cannot open the driver: libmissing.so"),
                    HasSubstr("has no clGetExtensionFunctionAddress"), HasSubstr("c.icd: the file names no library"),
                    HasSubstr("none.icd: cannot read")));
}

TEST_F(Proxy, LeavesOutADriverWithoutADevice) {
  EXPECT_THAT(list("POCL_DEVICES=none WEFT_PROXY=" OTHER_ICD),
              AllOf(Not(HasSubstr("Device #")), HasSubstr("has no device")));
}

TEST_F(Proxy, NeverWrapsWeftOrACopyOfIt) {
  std::filesystem::copy_file(WEFT_LIBRARY, folder.path() / "copy.so");
  folder.write("drivers/copy.icd", (folder.path() / "copy.so").string());
  folder.write("drivers/weft.icd", WEFT_LIBRARY);
  EXPECT_THAT(list("WEFT_PROXY=drivers"), AllOf(Not(HasSubstr("Device #")), HasSubstr("finds no other OpenCL driver")));
}

TEST_F(Proxy, FollowsTheLoadersFolderAndWorksBesideTheDriverItself) {
  folder.write("drivers/other.icd", library);
  folder.write("drivers/again.icd", library);
  folder.write("drivers/weft.icd", WEFT_LIBRARY);
  EXPECT_THAT(list("OCL_ICD_VENDORS=drivers"),
              AllOf(testing::ContainsRegex("Weft\n `-- Device #0"), HasSubstr("Portable")));
}

} // namespace
} // namespace weft::test
