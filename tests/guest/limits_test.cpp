#include "fresh_process.h"

#include <sys/stat.h>

namespace weft::test {
namespace {

using testing::HasSubstr;

void expectRefusal(const std::string &source, const std::string &cause, const char *setting = "WEFT_CHECK",
                   const char *value = "0") {
  inChild([&] {
    setenv(setting, value, 1);
    EXPECT_THAT(refusalOf(source).substr(0, 1000), HasSubstr(cause));
    expectAKernelToRun();
  });
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int index = 0; index < count; ++index) all += text;
  return all;
}

TEST(Limit, OnTheSizeOfTheSource) {
  expectRefusal(std::string((64 << 20) + 1, ' '), "has 67108865 bytes, and the limit is 67108864");
}

TEST(Limit, OnHeadersThatAreHugeOrMayNeverEnd) {
  ScratchFolder folder;
  std::filesystem::resize_file(folder.write("huge.h", ""), uint64_t{1} << 36);
  ASSERT_EQ(mkfifo((folder.path() / "pipe.h").c_str(), S_IRWXU), 0);
  for (const char *name : {"huge.h", "pipe.h"})
    expectRefusal("#include \"" + (folder.path() / name).string() + '"', "File too large");
}

TEST(Limit, OnNesting) {
  expectRefusal("constant int a = " + repeated("(", 2049) + "1", "bracket nesting level exceeded maximum of 2048");
  expectRefusal("constant int a = " + repeated("~", 1'000'000) + "1;", "nests too deeply");
}

TEST(Limit, OnNestingLeavesRoomForGeneratedCode) {
  inChild([] {
    Device device;
    std::string sum = repeated("(", 2000) + "0" + repeated(" + 1", 20'000) + repeated(")", 2000);
    expectAdds(device, device.build("kernel void test(global int *x) { x[get_global_id(0)] += " + sum + "; }"), 20'000);
  });
}

TEST(Limit, OnTheCodeThatCallsStandFor) {
  std::string source = "int f0(int x) { return x * x + 1; }\n";
  for (int level = 0; level < 70; ++level) {
    std::string inner = "f" + std::to_string(level);
    source += "int f" + std::to_string(level + 1) + "(int x) { return ";
    source.append(inner).append("(").append(inner).append("(x)); }\n");
  }
  expectRefusal(source + "kernel void test(global int *x) { *x = f70(*x); }", "more than 100000000 instructions");
}

TEST(Limit, OnTime) { expectRefusal(endlessSource(), "the 2 s of WEFT_COMPILE_SECONDS", "WEFT_COMPILE_SECONDS", "2"); }

TEST(Limit, OnMemory) {
  expectRefusal(doubling("1,") + "constant int a[] = {M40};", "the 200 MiB of WEFT_COMPILE_MB", "WEFT_COMPILE_MB",
                "200");
}

} // namespace
} // namespace weft::test
