// Kernels that are built with -g.
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <fstream>

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char *debuggedSource = R"(int twice(int value) {
  int doubled = 2 * value;
  return doubled;
}
kernel void test(global int *x, int amount) {
  local int tile[4];
  int i = get_global_id(0);
  float2 pair = (float2)(i, 0.5f);
  int own[2] = {x[i], amount};
  tile[i] = twice(own[0]);
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = tile[3 - i] + own[1] + pair.x;
})";

/// The debugger runs this test too.
TEST(Debuggable, AKernelIsRightAndComesFromAFileThatOutlivesIt) {
  ScratchFolder folder;
  std::string maps;
  {
    Device device;
    cl::Program program = device.build(debuggedSource, "-g");
    Ints values = countFrom(10, 4);
    device.run(program, 4, 4, values, 100);
    EXPECT_THAT(values, testing::ElementsAre(126, 125, 124, 123));
    maps = (std::ostringstream() << std::ifstream("/proc/self/maps").rdbuf()).str();
  }
  size_t end = maps.find("kernel.so\n"), start = maps.find('/', maps.rfind('\n', end));
  ASSERT_NE(end, std::string::npos);
  fs::copy_file(maps.substr(start, end - start) + "kernel.so", folder.path() / "kernel.so");
  ASSERT_TRUE(folder.run("nm kernel.so"));
  EXPECT_THAT(folder.output(), HasSubstr("T weft.test"));
}

TEST(Debuggable, GdbStopsOnALineAndShowsItsVariables) {
  ScratchFolder folder;
  folder.write("commands", R"(set breakpoint pending on
    break source.cl:3 if value == 11
    run
    print doubled
    backtrace 2
    break source.cl:12 if i == 2
    continue
    info locals
    print x[3]
    print amount)");
  fs::create_symlink(fs::canonical("/proc/self/exe"), folder.path() / "program");
  folder.run("gdb -nx -batch -x commands --args ./program --gtest_filter=Debuggable.AKernelIsRight*");
  for (const char *shown : {"3\t  return doubled;", "$1 = 22", "twice (value=11)", "12\t  x[i] = tile[3 - i]",
                            "tile = {20, 22, 24, 26}", "pair = {2, 0.5}", "own = {12, 100}", "$2 = 13", "$3 = 100"})
    EXPECT_THAT(folder.output(), HasSubstr(shown));
}

} // namespace
} // namespace weft::test
