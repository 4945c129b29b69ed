// Stored binaries and the cache as an application meets them, with the real weftc.
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <fstream>

namespace weft::test {
namespace {

using testing::ElementsAre;
namespace fs = std::filesystem;

cl::Program loadFixture(const Device &device, const std::string &name) {
  std::ifstream file(fs::path(FIXTURES) / name, std::ios::binary);
  cl::Program::Binaries binaries{{std::istreambuf_iterator<char>(file), {}}};
  cl::Program program(device.context, {device.device}, binaries);
  program.build();
  return program;
}

TEST(StoredBinary, OfFormatVersion1StillRuns) {
  Device device;
  cl::Program program = loadFixture(device, "version1.bin");
  std::vector<cl_int> values{1, 2, 3, 4, 5, 6};
  device.run(program, 6, 3, values, cl::Local(3 * sizeof(cl_int)), cl_float2{{2, 8}});
  EXPECT_THAT(values, ElementsAre(3 + 4, 20 + 4, 100 + 4, 6 + 4, 50 + 4, 400 + 4));
  EXPECT_EQ(cl::Kernel(program, "test").getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(2), "float2");
}

// With WEFT_TEST_BINARY, each run loads what the run before it has stored, perhaps on another instruction set.
TEST(StoredBinary, RunsWhereverItWasMade) {
  ScratchFolder folder;
  const char *given = std::getenv("WEFT_TEST_BINARY");
  const fs::path path = given ? given : folder.path() / "program.bin";
  Device device;
  auto expectRight = [&](const cl::Program &program) {
    std::vector<cl_int> values{1, 2, 3};
    device.run(program, 3, 1, values);
    EXPECT_THAT(values, ElementsAre(-1, -2, -3));
  };
  if (fs::exists(path)) expectRight(loadFixture(device, path));
  cl::Program program = device.build("kernel void test(global int *x) { x[get_global_id(0)] *= (char)255; }");
  expectRight(program);
  std::ofstream file(path, std::ios::binary);
  std::ranges::copy(program.getInfo<CL_PROGRAM_BINARIES>().at(0), std::ostreambuf_iterator(file));
  file.close();
  expectRight(loadFixture(device, path));
}

class CachedBuild : public testing::Test {
protected:
  ~CachedBuild() override { fs::current_path(original_); }

  /// The value of the macro VALUE in "value.h".
  int valueIn(const std::string &directory, const std::string &options = "") {
    fs::create_directories(folder.path() / directory);
    fs::current_path(folder.path() / directory);
    std::vector<cl_int> result(1);
    const char *source = "#include \"value.h\"\nkernel void test(global int *result) { *result = VALUE; }";
    device_.run(device_.build(source, options), 1, 1, result);
    return result[0];
  }

  ScratchFolder folder;

private:
  Device device_;
  fs::path original_ = fs::current_path();
};

TEST_F(CachedBuild, SeesTheHeadersOfEachWorkingDirectory) {
  folder.write("one/value.h", "#define VALUE 1");
  folder.write("two/value.h", "#define VALUE 2");
  EXPECT_EQ(valueIn("one"), 1);
  EXPECT_EQ(valueIn("two"), 2);
}

TEST_F(CachedBuild, ResolvesARelativeIncludePathAnew) {
  folder.write("one/headers/value.h", "#define VALUE 1");
  folder.write("two/headers/value.h", "#define VALUE 2");
  EXPECT_EQ(valueIn("one", "-I headers"), 1);
  EXPECT_EQ(valueIn("two", "-I headers"), 2);
}

TEST_F(CachedBuild, NoticesAHeaderThatNowShadowsAnother) {
  folder.write("second/value.h", "#define VALUE 2");
  EXPECT_EQ(valueIn("", "-I first -I second"), 2);
  folder.write("first/value.h", "#define VALUE 1");
  EXPECT_EQ(valueIn("", "-I first -I second"), 1);
}

} // namespace
} // namespace weft::test
