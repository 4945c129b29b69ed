// Modules that real compilers write although they break a rule of SPIR-V, and damaged ones that resemble them.
#include "api/contract.h"
#include "harness/spirv.h"

namespace weft::test {
namespace {

/// A module whose kernel `test` stores the 32-bit `%result` to its argument. `%one` is 1, but not a constant.
struct Flawed {
  std::string interface, decorations, declarations, functions, body;
  std::string version = "1.0";

  cl::Program programIn(const cl::Context &context) const {
    std::string text = R"(
        OpCapability Addresses OpCapability Kernel OpCapability Int64 OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %test "test" %sizes )" +
                       interface + " OpDecorate %sizes BuiltIn GlobalSize " + decorations + R"(
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %long = OpTypeInt 64 0 %float = OpTypeFloat 32
        %int2 = OpTypeVector %int 2 %long3 = OpTypeVector %long 3
        %input = OpTypePointer Input %long3 %constant = OpTypePointer UniformConstant %int
        %pointer = OpTypePointer CrossWorkgroup %int %signature = OpTypeFunction %void %pointer
        %five = OpConstant %int 5 %seven = OpConstant %int 7 %sizes = OpVariable %input Input )" +
                       declarations + " " + functions + R"(
        %test = OpFunction %void None %signature %out = OpFunctionParameter %pointer %entry = OpLabel
        %all = OpLoad %long3 %sizes %size = OpCompositeExtract %long %all 0 %one = OpUConvert %int %size )" +
                       body + " OpStore %out %result OpReturn OpFunctionEnd";
    return {context, assembleSpirv(text, version)};
  }
};

class SpirvRepair : public Fixture {
protected:
  void SetUp() override {
    if (!offers("cl_khr_il_program")) GTEST_SKIP();
  }

  void expectResult(const Flawed &module, int expected) const {
    cl::Program program = module.programIn(context);
    ASSERT_EQ(codeOf([&] { program.build(); }), CL_SUCCESS) << program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    EXPECT_EQ(resultOf(program), Ints{expected});
  }

  void expectRefusal(const Flawed &module, const std::string &cause) const {
    cl::Program program = module.programIn(context);
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device),
                testing::AllOf(testing::HasSubstr("invalid SPIR-V"), testing::HasSubstr(cause)));
  }
};

// The compiler does the repairs, the same for all drivers.
INSTANTIATE_TEST_SUITE_P(, SpirvRepair, testing::Values(Subject{"cpu", {0}}), testing::PrintToStringParamName());

TEST_P(SpirvRepair, AnInterfaceMayLeaveOutAVariable) {
  expectResult({.declarations = "%table = OpVariable %constant UniformConstant %seven",
                .body = "%result = OpLoad %int %table",
                .version = "1.4"},
               7);
}

TEST_P(SpirvRepair, AnInterfaceMayLeaveOutWhatACalleeReachesThroughAnInitializer) {
  expectResult({.declarations = R"(%table = OpVariable %constant UniformConstant %seven
                    %indirect = OpTypePointer UniformConstant %constant %link = OpVariable %indirect UniformConstant %table
                    %getter = OpTypeFunction %int)",
                .functions = R"(%get = OpFunction %int None %getter %start = OpLabel
                    %address = OpLoad %constant %link %value = OpLoad %int %address OpReturnValue %value OpFunctionEnd)",
                .body = "%result = OpFunctionCall %int %get",
                .version = "1.4"},
               7);
}

TEST_P(SpirvRepair, AnInterfaceMayLeaveOutABuiltInOrListItTwice) {
  for (const char *version : {"1.0", "1.4"})
    expectResult({.interface = "%sizes",
                  .decorations = "OpDecorate %groups BuiltIn NumWorkgroups",
                  .declarations = "%groups = OpVariable %input Input",
                  .body = R"(%counts = OpLoad %long3 %groups %count = OpCompositeExtract %long %counts 0
                      %result = OpUConvert %int %count)",
                  .version = version},
                 1);
}

TEST_P(SpirvRepair, AnInterfaceThatListsAConstantIsRefused) {
  expectRefusal({.interface = "%five", .body = "%result = OpIAdd %int %one %one", .version = "1.4"}, "OpEntryPoint");
}

TEST_P(SpirvRepair, OneConditionMaySelectBetweenVectorsInAnyVersion) {
  for (const char *version : {"1.0", "1.3"})
    expectResult({.declarations = "%table = OpVariable %constant UniformConstant %seven",
                  .body = R"(
        %loaded = OpLoad %int %table %first = OpCompositeConstruct %int2 %one %loaded
        %second = OpCompositeConstruct %int2 %five %five %isLess = OpULessThan %bool %one %five
        %chosen = OpSelect %int2 %isLess %first %second %result = OpCompositeExtract %int %chosen 1)",
                  .version = version},
                 7);
}

TEST_P(SpirvRepair, AnIntegerAsAConditionIsRefused) {
  expectRefusal({.body = R"(%pair = OpCompositeConstruct %int2 %one %five
        %chosen = OpSelect %int2 %one %pair %pair %result = OpCompositeExtract %int %chosen 1)"},
                "Select");
}

TEST_P(SpirvRepair, AConversionMayKeepTheWidth) {
  expectResult({.decorations = "OpDecorate %signed SaturatedConversion OpDecorate %same FPRoundingMode RTZ",
                .body = R"(%pair = OpCompositeConstruct %int2 %one %seven %unsigned = OpUConvert %int2 %pair
        %signed = OpSConvert %int2 %unsigned %last = OpCompositeExtract %int %signed 1
        %real = OpConvertSToF %float %last %same = OpFConvert %float %real %result = OpConvertFToS %int %same)"},
               7);
}

TEST_P(SpirvRepair, AConversionOfTheWrongKindIsRefused) {
  expectRefusal({.body = "%result = OpFConvert %int %one"}, "FConvert");
  expectRefusal({.body = "%real = OpConvertSToF %float %one %result = OpUConvert %int %real"}, "UConvert");
}

TEST_P(SpirvRepair, APhiMayNameAPredecessorForEachEdge) {
  auto withEntries = [](const std::string &entries) {
    return Flawed{.body = R"(OpSwitch %one %other 1 %join 2 %join %other = OpLabel OpBranch %join
        %join = OpLabel %result = OpPhi %int %five %other )" +
                          entries};
  };
  expectResult(withEntries("%seven %entry %seven %entry"), 7);
  expectRefusal(withEntries("%seven %entry %five %entry"), "OpPhi");
}

TEST_P(SpirvRepair, AVectorMayHaveOneElement) {
  expectResult({.declarations = R"(%long1 = OpTypeVector %long 1 %wide = OpConstant %long 0x600000002
        %single = OpConstantComposite %long1 %wide %halves = OpSpecConstantOp %int2 Bitcast %single)",
                .body = R"(%high = OpCompositeExtract %int %halves 1 %changed = OpCompositeInsert %long1 %size %single 0
        %element = OpCompositeExtract %long %changed 0 %low = OpUConvert %int %element %result = OpIAdd %int %high %low)"},
               7);
}

TEST_P(SpirvRepair, ASecondElementOfAVectorOfOneIsRefused) {
  expectRefusal({.declarations = "%int1 = OpTypeVector %int 1 %single = OpConstantComposite %int1 %five",
                 .body = "%result = OpCompositeExtract %int %single 1"},
                "CompositeExtract");
}

} // namespace
} // namespace weft::test
