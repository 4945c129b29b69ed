// Sub-groups must run in the lanes of vectors, even with values that have no vector form. Only SPIR-V has most of
// those.
#include "harness/device.h"
#include "harness/spirv.h"
#include "kernel/group/sub_group_size.h"

#include <gtest/gtest.h>

namespace weft::test {
namespace {

struct IrregularValues : testing::Test, Device {
  static constexpr int items = 43;

  void SetUp() override {
    if (device.getInfo<CL_DEVICE_IL_VERSION>().empty()) GTEST_SKIP();
  }

  /// `body` computes the 32-bit `%result` from `%id`, whether that is `%odd`, and a buffer of zeros at `%spare`. The
  /// kernel adds the result up over each sub-group.
  void expectSums(const std::string &declarations, const std::string &body, const std::function<int(int)> &result) {
    Spirv module = assembleSpirv(R"(
      OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Int8 OpCapability Groups
      OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %test "test" %ids OpDecorate %ids BuiltIn GlobalInvocationId
      %void = OpTypeVoid  %bool = OpTypeBool  %char = OpTypeInt 8 0  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0
      %long3 = OpTypeVector %long 3  %input = OpTypePointer Input %long3  %ids = OpVariable %input Input
      %pointer = OpTypePointer CrossWorkgroup %int  %signature = OpTypeFunction %void %pointer %pointer
      %zero = OpConstant %int 0  %one = OpConstant %int 1  %two = OpConstant %int 2  %three = OpConstant %int 3 )" +
                                 declarations + R"(
      %test = OpFunction %void None %signature  %out = OpFunctionParameter %pointer
      %spare = OpFunctionParameter %pointer  %entry = OpLabel
      %xyz = OpLoad %long3 %ids  %x = OpCompositeExtract %long %xyz 0  %id = OpUConvert %int %x
      %bit = OpBitwiseAnd %int %id %one  %odd = OpIEqual %bool %bit %one )" +
                                 body + R"(
      %sum = OpGroupIAdd %int %three Reduce %result
      %own = OpInBoundsPtrAccessChain %pointer %out %x  OpStore %own %sum  OpReturn OpFunctionEnd)");
    Ints out(items), expected(items);
    run(cl::Program(context, module, true), items, items, out, Ints(16 * items));
    int width = static_cast<int>(subGroupSize(*this, 0));
    for (int id = 0; id < items; id++)
      for (int other = 0; other < items; other++) expected[id] += other / width == id / width ? result(other) : 0;
    EXPECT_EQ(out, expected);
  }

  /// A structure with padding, an array and a vector in it.
  static constexpr const char *record = R"(
    %int2 = OpTypeVector %int 2  %pair = OpTypeArray %int %two  %record = OpTypeStruct %char %pair %int2
    %records = OpTypePointer CrossWorkgroup %record  %empty = OpConstantNull %record )";
  /// Leaves a record in `%chosen`, with the id in its array if that is odd, and otherwise in its vector.
  static constexpr const char *choose = R"(
    %all = OpBitcast %records %spare  %mine = OpInBoundsPtrAccessChain %records %all %x
    OpBranchConditional %odd %left %right
    %left = OpLabel  %old = OpLoad %record %mine Volatile  %first = OpCompositeInsert %record %id %old 1 1  OpBranch %join
    %right = OpLabel  %twice = OpCompositeConstruct %int2 %id %id  %second = OpCompositeInsert %record %twice %empty 2
    OpBranch %join
    %join = OpLabel  %chosen = OpPhi %record %first %left %second %right )";
  static constexpr const char *weigh = R"(
    %inArray = OpCompositeExtract %int %final 1 1  %vector = OpCompositeExtract %int2 %final 2
    %inVector = OpCompositeExtract %int %vector 0  %tripled = OpIMul %int %inArray %three
    %result = OpIAdd %int %tripled %inVector )";
  static int weighed(int id) { return id % 2 ? 3 * id : id; }
};

TEST_F(IrregularValues, NestedStructuresAreChosenStoredAndLoaded) {
  expectSums(record,
             std::string(choose) + "OpStore %mine %chosen Volatile  %final = OpLoad %record %mine Volatile" + weigh,
             weighed);
}

TEST_F(IrregularValues, NestedStructuresCrossABarrier) {
  expectSums(record,
             std::string(choose) + R"(OpStore %mine %chosen Volatile  %final = OpLoad %record %mine Volatile
               OpControlBarrier %two %two %zero  OpStore %mine %final Volatile)" +
                 weigh,
             weighed);
}

TEST_F(IrregularValues, BooleansAreKeptInMemory) {
  expectSums("%flag = OpTypePointer Workgroup %bool  %many = OpConstant %int 64  %array = OpTypeArray %bool %many"
             "  %whole = OpTypePointer Workgroup %array  %flags = OpVariable %whole Workgroup",
             R"(%mine = OpInBoundsAccessChain %flag %flags %id  OpStore %mine %odd  OpControlBarrier %two %two %zero
                %half = OpUDiv %int %id %two  %theirs = OpInBoundsAccessChain %flag %flags %half
                %seen = OpLoad %bool %theirs  %result = OpSelect %int %seen %id %one)",
             [](int id) { return id / 2 % 2 ? id : 1; });
}

} // namespace
} // namespace weft::test
