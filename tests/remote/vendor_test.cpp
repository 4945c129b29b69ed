// A server with another vendor's driver, which needs source. The contract suite also runs there.
#include "remote/remote.h"

namespace weft::test {
namespace {

struct Vendor : Remote {
  LocalServer server{folder.path(), {}, {"OCL_ICD_VENDORS=" OTHER_ICD}};
  std::vector<cl::Device> devices = connect({server.port()}, "cpu remote");
  Device local{devices.at(0)}, remote{devices.at(1)};
};

int resultOf(const Device &device, const cl::Program &program) {
  Ints out(1);
  device.run(program, {1}, cl::NullRange, out);
  return out[0];
}

cl::Program reload(const cl::Program &program, const Device &device) {
  return {device.context, {device.device}, program.getInfo<CL_PROGRAM_BINARIES>()};
}

TEST_F(Vendor, GetsTheClientsHeadersAndMacrosAsTheyAre) {
  folder.write("my headers/a.h",
               "\xEF\xBB\xBF#pragma once\r\n#include \"deep/b.h\" /* two\r\nlines */\r\nconstant int a = B;");
  folder.write("my headers/deep/b.h", "#ifndef B\n#define B 100\n#endif // no end of line");
  std::string source = "#define NAME <a.h>\n#include NAME\n#include \"" + (folder.path() / "my headers/a.h").string() +
                       "\"\n"
                       "#if 0\n#include \"missing.h\"\n#endif\n"
                       "kernel void test(global int *x) { *x = a + __LINE__ + 1000 * sizeof(TEXT) * FLAG; }";
  std::string options = "-I \"" + (folder.path() / "my headers").string() + R"(" -DFLAG '-DTEXT="a -b $c"')";
  EXPECT_EQ(resultOf(remote, remote.build(source, options)), 8107);
}

TEST_F(Vendor, BinariesOutliveTheirHeadersAndRunElsewhereToo) {
  std::filesystem::path header = folder.write("value.h", "#define VALUE 7");
  std::string source = "#include \"" + header.string() + "\"\nkernel void test(global int *x) { *x = VALUE; }";
  cl::Program forRemote = remote.build(source), forLocal = local.build(source);
  std::filesystem::remove(header);
  for (const Device *device : {&remote, &local}) {
    cl::Program loaded = reload(forRemote, *device);
    loaded.build();
    EXPECT_EQ(resultOf(*device, loaded), 7);
  }
  cl::Program unfit = reload(forLocal, remote);
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, unfit.build());
  EXPECT_THAT(unfit.getBuildInfo<CL_PROGRAM_BUILD_LOG>(remote.device), HasSubstr("needs the source"));
}

TEST_F(Vendor, ItsOwnCompilersVerdictReachesTheLog) {
  cl::Program program(remote.context, "#if __clang_major__ < 22\n#error too old\n#endif\nkernel void test() {}");
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
  EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(remote.device), HasSubstr("too old"));
}

} // namespace
} // namespace weft::test
