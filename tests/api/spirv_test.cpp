#include "harness/spirv.h"

#include "api/contract.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

#define SKIP_WITHOUT_SPIRV()                                                                                           \
  if (!offers("cl_khr_il_program")) GTEST_SKIP()

/// The parts of a module whose kernel `test` stores the 32-bit `%result` to its argument.
struct Parts {
  std::string capabilities, modes, decorations;
  std::string declarations = "%result = OpConstant %int 42";
  std::string body;
  std::string version = "1.2";

  Spirv assemble() const {
    return assembleSpirv("OpCapability Addresses OpCapability Kernel OpCapability Int64 " + capabilities +
                             R"( OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %test "test" )" + modes + " " +
                             decorations + R"(
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer )" +
                             declarations + R"(
        %test = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        %entry = OpLabel )" + body +
                             " OpStore %out %result OpReturn OpFunctionEnd",
                         version);
  }
};

cl::Program built(const cl::Context &context, const Spirv &module) { return {context, module, true}; }

TEST_P(Contract, SpirvIsRefusedExactlyWhereItIsNotReported) {
  bool isOffered = offers("cl_khr_il_program");
  EXPECT_EQ(device.getInfo<CL_DEVICE_IL_VERSION>(),
            isOffered ? "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6" : "");
  EXPECT_CODE(isOffered ? CL_SUCCESS : CL_INVALID_OPERATION, cl::Program(context, Parts().assemble()));
}

TEST_P(Contract, SpirvOfEachVersionAndByteOrderRuns) {
  SKIP_WITHOUT_SPIRV();
  for (const char *version : {"1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"}) {
    Spirv module = Parts{.version = version}.assemble();
    cl::Program program = built(context, module);
    EXPECT_EQ(resultOf(program), Ints{42});
    EXPECT_THAT(program.getInfo<CL_PROGRAM_IL>(), testing::ElementsAreArray(module));
  }
  Spirv swapped = Parts().assemble();
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(resultOf(built(context, swapped)), Ints{42});
}

TEST_P(Contract, SpirvMayHaveBlocksAndVariablesOutOfOrder) {
  SKIP_WITHOUT_SPIRV();
  Parts parts{.declarations = "%seven = OpConstant %int 7 %private = OpTypePointer Function %int", .body = R"(
        %twice = OpIAdd %int %seven %seven %kept = OpVariable %private Function OpBranch %first
        %second = OpLabel %loaded = OpLoad %int %kept OpBranch %last
        %first = OpLabel OpStore %kept %twice OpBranch %second
        %last = OpLabel %result = OpIMul %int %loaded %seven)"};
  EXPECT_EQ(resultOf(built(context, parts.assemble())), Ints{98});
}

TEST_P(Contract, SpirvMayHaveMalformedDebugInformation) {
  SKIP_WITHOUT_SPIRV();
  // This is how a translator writes a pointer of no storage class.
  Parts parts{.capabilities = R"(%debug = OpExtInstImport "OpenCL.DebugInfo.100")",
              .declarations = R"(%result = OpConstant %int 42 %none = OpExtInst %void %debug DebugInfoNone
                                 %type = OpExtInst %void %debug DebugTypePointer %none !0xffffffff !0)"};
  EXPECT_EQ(resultOf(built(context, parts.assemble())), Ints{42});
}

TEST_P(Contract, SpirvMayHaveHintsForOtherCompilers) {
  SKIP_WITHOUT_SPIRV();
  // The numbers are SPV_INTEL_cache_controls', which the assembler does not know.
  Parts parts{.capabilities = R"(OpCapability MemoryAccessAliasingINTEL OpCapability FPGALoopControlsINTEL
                  OpCapability !6441 OpExtension "SPV_INTEL_memory_access_aliasing" OpExtension "SPV_INTEL_cache_controls"
                  OpExtension "SPV_INTEL_fpga_loop_controls" OpExtension "SPV_KHR_non_semantic_info"
                  %notes = OpExtInstImport "NonSemantic.Anything")",
              .decorations = R"(%domain = OpAliasDomainDeclINTEL %scope = OpAliasScopeDeclINTEL %domain
                  %list = OpAliasScopeListDeclINTEL %scope OpDecorate %out !6442 !0 !1)",
              .declarations = "%seven = OpConstant %int 7 %bool = OpTypeBool %never = OpConstantFalse %bool",
              .body = R"(%note = OpExtInst %void %notes 1 %seven OpBranch %loop
                  %loop = OpLabel OpStore %out %seven Aligned|AliasScopeINTELMask|NoAliasINTELMask 4 %list %list
                  OpLoopMerge %end %loop PartialCount|InitiationIntervalINTEL 2 1 OpBranchConditional %never %loop %end
                  %end = OpLabel %read = OpLoad %int %out Aligned|NoAliasINTELMask 4 %list
                  %result = OpIMul %int %read %seven)",
              .version = "1.4"};
  EXPECT_EQ(resultOf(built(context, parts.assemble())), Ints{49});
}

TEST_P(Contract, SpirvMayLetArithmeticBeReassociated) {
  SKIP_WITHOUT_SPIRV();
  Parts parts{.capabilities = R"(OpCapability FPFastMathModeINTEL OpExtension "SPV_INTEL_fp_fast_math_mode")",
              .decorations = "OpDecorate %sum FPFastMathMode AllowContractFastINTEL|AllowReassocINTEL",
              .declarations = "%float = OpTypeFloat 32 %half = OpConstant %float 2.5",
              .body = "%sum = OpFAdd %float %half %half %result = OpConvertFToU %int %sum"};
  EXPECT_EQ(resultOf(built(context, parts.assemble())), Ints{5});
}

TEST_P(Contract, SpirvHasProductsAndLogicOverGroups) {
  SKIP_WITHOUT_SPIRV();
  if (!offers("cl_khr_subgroup_non_uniform_arithmetic")) GTEST_SKIP();
  // Four work-items each give 3, or true. All store the result of the fourth.
  struct Case {
    const char *instruction, *type;
    int reduced, exclusive;
  };
  for (auto [instruction, type, reduced, exclusive] : {Case{"IMul", "int", 81, 27},
                                                       {"IMul", "char", 81, 27},
                                                       {"FMul", "float", 81, 27},
                                                       {"BitwiseAnd", "int", 3, 3},
                                                       {"BitwiseOr", "char", 3, 3},
                                                       {"BitwiseXor", "int", 0, 3},
                                                       {"LogicalAnd", "bool", 3, 3},
                                                       {"LogicalOr", "bool", 3, 3},
                                                       {"LogicalXor", "bool", 0, 3}})
    for (const char *scope : {"workgroup", "subgroup"})
      for (auto [operation, expected] : {std::pair{"Reduce", reduced}, {"ExclusiveScan", exclusive}}) {
        std::map<std::string, std::string> toInt{{"int", "OpCopyObject %int %own"},
                                                 {"char", "OpUConvert %int %own"},
                                                 {"float", "OpConvertFToU %int %own"},
                                                 {"bool", "OpSelect %int %own %int3 %zero"}};
        Parts parts{.capabilities = R"(OpCapability Int8 OpCapability Groups OpCapability GroupUniformArithmeticKHR
                        OpExtension "SPV_KHR_uniform_group_instructions")",
                    .declarations = R"(%char = OpTypeInt 8 0 %float = OpTypeFloat 32 %bool = OpTypeBool
                        %zero = OpConstant %int 0 %workgroup = OpConstant %int 2 %subgroup = OpConstant %int 3
                        %int3 = OpConstant %int 3 %char3 = OpConstant %char 3 %float3 = OpConstant %float 3
                        %bool3 = OpConstantTrue %bool)",
                    .body = fmt::format("%own = OpGroup{0}KHR %{1} %{2} {3} %{1}3 %whole = {4} "
                                        "%result = OpGroupBroadcast %int %subgroup %whole %int3",
                                        instruction, type, scope, operation, toInt[type])};
        EXPECT_EQ(resultOf(built(context, parts.assemble()), 4).front(), expected) << parts.body;
      }
}

TEST_P(Contract, SpirvKeepsLargeAlignments) {
  SKIP_WITHOUT_SPIRV();
  Spirv module = compileToSpirv(R"(kernel void test(global int *out) {
    int narrow[4] __attribute__((aligned(256))) = {1, 2, 3, 4};
    long16 wide[2] = {10, 20};
    *out = narrow[get_global_size(0)] + wide[get_global_size(0)].s7 + (size_t)narrow % 256 + (size_t)wide % 128;
  })");
  EXPECT_EQ(resultOf(built(context, module)), Ints{22});
}

TEST_P(Contract, SpecializationConstantsTakeEffectAtTheNextBuild) {
  SKIP_WITHOUT_SPIRV();
  cl::Program program(
      context, Parts{.decorations = "OpDecorate %small SpecId 1 OpDecorate %large SpecId 2 OpDecorate %flag SpecId 3",
                     .declarations = R"(%long = OpTypeInt 64 0 %bool = OpTypeBool %shift = OpConstant %long 32
                         %small = OpSpecConstant %int 5 %large = OpSpecConstant %long 0 %flag = OpSpecConstantTrue %bool)",
                     .body = R"(%shifted = OpShiftRightLogical %long %large %shift %high = OpUConvert %int %shifted
                 %result = OpSelect %int %flag %small %high)"}
                   .assemble());
  auto rebuilt = [&] {
    program.build();
    return resultOf(program);
  };
  EXPECT_EQ(rebuilt(), Ints{5});
  program.setSpecializationConstant(1, 6);
  EXPECT_EQ(rebuilt(), Ints{6});
  program.setSpecializationConstant(2, cl_ulong{7} << 32);
  program.setSpecializationConstant(3, false);
  EXPECT_EQ(rebuilt(), Ints{7});
  EXPECT_CODE(CL_INVALID_SPEC_ID, program.setSpecializationConstant(4, 0));
  EXPECT_CODE(CL_INVALID_VALUE, program.setSpecializationConstant(2, 0));
  EXPECT_CODE(CL_INVALID_PROGRAM, cl::Program(context, std::string(" ")).setSpecializationConstant(1, 0));
}

TEST_P(Contract, SpirvLinksWithSourceAndGivesABinary) {
  SKIP_WITHOUT_SPIRV();
  cl::Program caller(context, compileToSpirv("int twice(int x); kernel void test(global int *x) { *x = twice(21); }"));
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, caller.build());
  EXPECT_THAT(caller.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("undefined function 'twice'"));
  cl::Program callee(context, std::string("int twice(int x) { return 2 * x; }"));
  caller.compile();
  callee.compile();
  cl::Program loaded(context, devices, cl::linkProgram(caller, callee).getInfo<CL_PROGRAM_BINARIES>());
  loaded.build();
  EXPECT_EQ(resultOf(loaded), Ints{42});
}

TEST_P(Contract, SpirvExportsWhatMayBeDefinedMoreThanOnce) {
  SKIP_WITHOUT_SPIRV();
  Spirv definitions = assembleSpirv(R"(
    OpCapability Addresses OpCapability Kernel OpCapability Linkage OpExtension "SPV_KHR_linkonce_odr"
    OpMemoryModel Physical64 OpenCL
    OpDecorate %twice LinkageAttributes "twice" LinkOnceODR OpDecorate %factor LinkageAttributes "factor" LinkOnceODR
    %int = OpTypeInt 32 0 %signature = OpTypeFunction %int %int %pointer = OpTypePointer UniformConstant %int
    %value = OpConstant %int 21 %factor = OpVariable %pointer UniformConstant %value
    %twice = OpFunction %int None %signature %x = OpFunctionParameter %int
    %entry = OpLabel %sum = OpIAdd %int %x %x OpReturnValue %sum OpFunctionEnd)");
  std::string caller = "int twice(int); extern constant int factor;"
                       "kernel void test(global int *x) { *x = twice(factor); }";
  std::vector<cl::Program> units{{context, definitions}, {context, definitions}, cl::Program(context, caller)};
  for (cl::Program &unit : units) unit.compile();
  EXPECT_EQ(resultOf(cl::linkProgram(units)), Ints{42});
}

TEST_P(Contract, SpirvKernelsTakeImagesAndSamplers) {
  SKIP_WITHOUT_SPIRV();
  if (!device.getInfo<CL_DEVICE_IMAGE_SUPPORT>()) GTEST_SKIP();
  cl::Kernel sample(built(context, compileToSpirv(R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void test(global int *x, read_only image2d_t image, sampler_t border) {
      x[0] = read_imagei(image, edge, (int2)(5, 0)).x;
      x[1] = read_imagei(image, border, (int2)(5, 0)).x;
      x[2] = get_image_width(image);
    })")),
                    "test");
  Ints pixels{3, -4};
  cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_SIGNED_INT32}, 2, 1, 0, pixels.data());
  cl::Sampler border(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
  cl::Buffer out = buffer({9, 9, 9});
  setArguments(sample, out, image, border);
  queue.enqueueNDRangeKernel(sample, cl::NullRange, 1);
  EXPECT_THAT(read(out), ElementsAre(-4, 0, 2));
}

TEST_P(Contract, SpirvMayRequireANumberOfSubGroups) {
  SKIP_WITHOUT_SPIRV();
  if (!device.getInfo<CL_DEVICE_MAX_NUM_SUB_GROUPS>()) GTEST_SKIP();
  cl::Kernel two(built(context, Parts{.capabilities = "OpCapability SubgroupDispatch",
                                      .modes = "OpExecutionMode %test SubgroupsPerWorkgroup 2"}
                                    .assemble()),
                 "test");
  EXPECT_EQ(two.getSubGroupInfo<CL_KERNEL_COMPILE_NUM_SUB_GROUPS>(device, cl::NullRange), 2);
  size_t width = two.getSubGroupInfo<CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE>(device, 64);
  cl::Buffer out = buffer({0});
  two.setArg(0, out);
  EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(two, cl::NullRange, width, width));
  queue.enqueueNDRangeKernel(two, cl::NullRange, 2 * width, 2 * width);
  EXPECT_EQ(read(out), Ints{42});
}

TEST_P(Contract, BytesThatAreNotSpirvAreRefusedAtOnce) {
  SKIP_WITHOUT_SPIRV();
  Spirv module = Parts().assemble();
  for (const Spirv &bad :
       {Spirv(64, 'x'), Spirv(module.begin(), module.end() - 1), Spirv(module.begin(), module.begin() + 24)})
    EXPECT_CODE(CL_INVALID_VALUE, cl::Program(context, bad));
  EXPECT_THAT(messages(), HasSubstr("invalid SPIR-V"));
}

TEST_P(Contract, TheLogNamesWhatIsWrongWithSpirv) {
  SKIP_WITHOUT_SPIRV();
  auto logOf = [&](const Parts &parts, char minorVersion = 2) {
    Spirv module = parts.assemble();
    module[5] = minorVersion;
    cl::Program program(context, module);
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
    return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  };
  EXPECT_THAT(logOf({}, 7), HasSubstr("1.7"));
  EXPECT_THAT(logOf({.capabilities = "OpCapability Shader"}), HasSubstr("OpCapability Shader"));
  EXPECT_THAT(logOf({.capabilities = R"(OpExtension "SPV_INTEL_io_pipes")"}), HasSubstr("SPV_INTEL_io_pipes"));
  EXPECT_THAT(logOf({.declarations = ""}), HasSubstr("has not been defined"));
}

} // namespace
} // namespace weft::test
