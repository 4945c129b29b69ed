// What the front end accepts and refuses.
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Source : testing::Test, Device {
  int evaluate(const std::string &source, const std::string &options = "") const {
    std::vector<int> result(1);
    run(build(source, options), {1}, {1}, result);
    return result[0];
  }

  void expectRefusal(const std::string &source, const std::string &cause) const {
    EXPECT_THAT([&] { build(source); }, ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  }
};

TEST_F(Source, MayHaveAByteOrderMarkAndCrlf) {
  ScratchFolder folder;
  folder.write("two.h", "\xEF\xBB\xBF#define TWO \\\r\n 2\r\n");
  EXPECT_EQ(
      evaluate("\xEF\xBB\xBF#include \"two.h\"\r\nkernel void test(global int *out) {\r\n *out = TWO + __LINE__;\r\n}",
               "-I \"" + folder.path().string() + "\"\r\n"),
      5);
}

TEST_F(Source, SeesAHeaderThatAppearsEarlierInTheSearchPath) {
  ScratchFolder folder;
  folder.write("second/value.h", "#define VALUE 2");
  std::string source = "#include <value.h>\nkernel void test(global int *out) { *out = VALUE; }";
  std::string options =
      "-I '" + (folder.path() / "first").string() + "' -I '" + (folder.path() / "second").string() + "'";
  EXPECT_EQ(evaluate(source, options), 2);
  folder.write("first/value.h", "#define VALUE 1");
  EXPECT_EQ(evaluate(source, options), 1);
}

TEST_F(Source, TakesADefinitionThatLooksLikeAnOptionAsText) {
  EXPECT_EQ(evaluate("kernel void test(global int *out) { int w = 4; *out = VALUE; }", "-D \"VALUE=1 -w\""), -3);
}

TEST_F(Source, MayHaveAttributesThatReferToItsKernels) {
  EXPECT_EQ(evaluate("__attribute__((used)) kernel void test(global int *out) { *out = 3; }"), 3);
  EXPECT_EQ(evaluate(R"(#define NOTE __attribute__((annotate("note")))
                        NOTE kernel void test(global int *out) {
                          NOTE struct { NOTE int field; } record = {4};
                          *out = record.field;
                        })"),
            4);
}

TEST_F(Source, MayCallAnInlineFunctionAndAnotherKernel) {
  EXPECT_EQ(evaluate(R"(inline int twice(int x) { return 2 * x; }
                        kernel void other(global int *out) { *out = twice(21); }
                        kernel void test(global int *out) { other(out); })"),
            42);
}

TEST_F(Source, WithRecursionIsRefused) {
  expectRefusal("int f(int n) { return n ? f(n - 1) : 0; } kernel void test(global int *x) { *x = f(*x); }",
                "'f' is recursive");
}

TEST_F(Source, WithAnUndefinedVariableIsRefused) {
  expectRefusal("extern constant int far; kernel void test(global int *x) { *x = far; }", "undefined variable 'far'");
}

TEST_F(Source, LooseConversionsOnlyWarn) {
  std::string source = "constant one = 1; kernel void test(global int *out) { global ushort *p = out; *p = one; }";
  EXPECT_EQ(evaluate(source), 1);
  EXPECT_THROW(build(source, "-Werror"), std::runtime_error);
}

TEST_F(Source, ErrorsGiveTheLine) { expectRefusal("kernel void test() {\n  nonsense;\n}", "<source>:2:3: error"); }

TEST_F(Source, StructuresArePassedByValue) {
  struct Record {
    cl_char small;
    cl_float4 vector;
    std::array<cl_int, 3> table;
  } record{3, {{1, 2, 3, 4}}, {10, 20, 30}};
  std::vector<int> out(3);
  run(build(R"(typedef struct { char small; float4 vector; int table[3]; } Record;
               kernel void test(char first, Record record, global int *out) {
                 int i = get_global_id(0);
                 record.table[i] += first;
                 out[i] = record.table[0] + record.table[i] + record.small * record.vector.w;
               })"),
      {3}, {3}, cl_char{1}, record, out);
  EXPECT_THAT(out, ElementsAre(34, 43, 53));
}

} // namespace
} // namespace weft::test
