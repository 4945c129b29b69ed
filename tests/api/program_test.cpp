#include "api/contract.h"
#include "harness/scratch_folder.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string storeValue = "kernel void test(global int *out) { *out = VALUE; }";

TEST_P(Contract, DebugInformationChangesNoResult) {
  const char *source = "int next(int x) { return x + 1; }\n"
                       "kernel void test(global int *x) { x[get_global_id(0)] = next(get_global_id(0)); }";
  EXPECT_EQ(resultOf(build(source, "-g"), 16), countFrom(1, 16));
}

TEST_P(Contract, ABuildTakesOptionsNotifiesAndCanBeRepeated) {
  cl::Program program(context, storeValue);
  EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_NONE);
  int calls = 0;
  for (int value : {1, 2}) {
    std::string options = "-D VALUE=" + std::to_string(value);
    program.build(options.c_str(), [](cl_program, void *count) { ++*static_cast<int *>(count); }, &calls);
    EXPECT_EQ(resultOf(program), Ints{value});
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(device), options);
    EXPECT_EQ(calls, value);
  }
  cl::Kernel attached(program, "test");
  EXPECT_CODE(CL_INVALID_OPERATION, program.build());
}

TEST_P(Contract, AFailedBuildNamesItsCause) {
  cl::Program program(context, storeValue);
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
  EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_ERROR);
  EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("VALUE"));
  EXPECT_CODE(CL_INVALID_PROGRAM_EXECUTABLE, cl::Kernel(program, "test"));
  EXPECT_CODE(CL_INVALID_BUILD_OPTIONS, program.build("-DVALUE=1 -no-such-option"));
  EXPECT_THAT(messages(), HasSubstr("-no-such-option"));

  cl::Program undefined(context, "int missing(void);" + storeValue);
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, undefined.build("-DVALUE=missing()"));
  EXPECT_THAT(undefined.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("missing"));

  cl::Program warned(context, "#warning careful\n");
  EXPECT_CODE(CL_SUCCESS, warned.build());
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, warned.build("-Werror"));
}

TEST_P(Contract, HeadersAreFoundByOptionOrInTheWorkingDirectoryAndEditsCount) {
  ScratchFolder folder;
  std::string source = "#include \"value.h\"\n" + storeValue;
  for (int value : {3, 4}) {
    folder.write("value.h", "#define VALUE " + std::to_string(value));
    EXPECT_EQ(resultOf(build(source, "-I \"" + folder.path().string() + "\"")), Ints{value});
  }
  auto previous = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  EXPECT_EQ(resultOf(build(source)), Ints{4});
  std::filesystem::current_path(previous);
}

TEST_P(Contract, SourceIsJoinedFromStringsWithAndWithoutLengths) {
  std::array strings{"kernel void ignored", "test() {}", "\n"};
  std::array<size_t, 3> lengths{12, 0, 2};
  cl::Program program(clCreateProgramWithSource(context(), 3, strings.data(), lengths.data(), nullptr));
  EXPECT_EQ(program.getInfo<CL_PROGRAM_SOURCE>(), "kernel void test() {}\n");
}

TEST_P(Contract, KernelsComeInSourceOrder) {
  cl::Program program = build("kernel void zebra() {} kernel void ant() {}");
  EXPECT_EQ(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "zebra;ant");
  std::vector<cl::Kernel> kernels;
  program.createKernels(&kernels);
  EXPECT_EQ(kernels.at(1).getInfo<CL_KERNEL_FUNCTION_NAME>(), "ant");
  EXPECT_CODE(CL_INVALID_KERNEL_NAME, cl::Kernel(program, "bee"));
  EXPECT_CODE(CL_INVALID_VALUE, cl::Kernel(program, nullptr));
  EXPECT_EQ(build("").getInfo<CL_PROGRAM_NUM_KERNELS>(), 0);
}

TEST_P(Contract, ObjectsLibrariesAndEmbeddedHeadersLinkTogether) {
  cl::Program header(context, "int place(void);"), callee(context, "int place(void) { return get_local_id(0); }");
  cl::Program caller(context,
                     "#include \"api/place.h\"\nkernel void test(global int *x) { x[place()] = 5 * place(); }");
  const char *name = "api/place.h";
  ASSERT_EQ(clCompileProgram(caller(), 0, nullptr, "", 1, &header(), &name, nullptr, nullptr), CL_SUCCESS);
  callee.compile();
  cl::Program library = cl::linkProgram({callee}, "-create-library");
  EXPECT_EQ(caller.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(device), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(library.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(device), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  cl::Program stored(context, {device}, library.getInfo<CL_PROGRAM_BINARIES>());
  EXPECT_THAT(resultOf(cl::linkProgram(caller, stored), 3), ElementsAre(0, 5, 10));
  EXPECT_CODE(CL_INVALID_OPERATION, cl::linkProgram(caller, header));

  cl_int status = CL_SUCCESS;
  cl::Program broken(clLinkProgram(context(), 0, nullptr, "", 1, &caller(), nullptr, nullptr, &status));
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(broken.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("place"));
}

TEST_P(Contract, ABinaryRunsWithOtherLocalSizesAndOffsetsThanItWasUsedWith) {
  cl::Program original = build(R"(
    kernel void test(global int *out) {
      local int shared[8];
      shared[get_local_id(0)] = get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
    })");
  EXPECT_THAT(resultOf(original, 2), ElementsAre(1, 0));
  cl::Program loaded(context, {device}, original.getInfo<CL_PROGRAM_BINARIES>());
  loaded.build();
  EXPECT_THAT(resultOf(loaded, 2), ElementsAre(1, 0));
  EXPECT_THAT(resultOf(loaded, 3), ElementsAre(2, 1, 0));
  cl::Kernel reverse(loaded, "test");
  cl::Buffer out = buffer(Ints(5, -1));
  reverse.setArg(0, out);
  queue.enqueueNDRangeKernel(reverse, 1, 4, 2);
  EXPECT_THAT(read(out), ElementsAre(-1, 1, 0, 1, 0));
}

TEST_P(Contract, ABinaryKeepsTheSizeThatWasReported) {
  cl::Program program = build(storeValue, "-DVALUE=1");
  auto sizes = program.getInfo<CL_PROGRAM_BINARY_SIZES>();
  resultOf(program);
  EXPECT_EQ(program.getInfo<CL_PROGRAM_BINARIES>().at(0).size(), sizes.at(0));
}

TEST_P(Contract, TruncatedDamagedAndForeignBinariesAreRefused) {
  using Binary = std::vector<unsigned char>;
  Binary good = build(storeValue, "-DVALUE=1").getInfo<CL_PROGRAM_BINARIES>().at(0), damaged = good;
  damaged[damaged.size() / 2] ^= 1;
  for (const Binary &bad : {Binary(good.begin(), good.end() - 1), damaged, Binary(100, 'x')}) {
    std::vector<cl_int> statuses;
    EXPECT_CODE(CL_INVALID_BINARY, cl::Program(context, {device}, {bad}, &statuses));
    EXPECT_THAT(statuses, ElementsAre(CL_INVALID_BINARY));
  }
  EXPECT_CODE(CL_INVALID_DEVICE, cl::Program(context, {device, device}, {good, good}));
  EXPECT_CODE(CL_INVALID_DEVICE, cl::Program(context, {cl::Device()}, {good}));
}

} // namespace
} // namespace weft::test
