// The parts of the CPU driver, without the runtime above them.
#include "binary/compiler_client.h"
#include "devices/cpu/crew.h"
#include "devices/cpu/device.h"
#include "devices/cpu/grouping.h"
#include "devices/cpu/job.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/shares.h"
#include "devices/cpu/stage.h"
#include "devices/cpu/topology.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

#include <thread>

namespace weft::cpu {
namespace {

const std::array<Extent, 8> ranges{{{1, 1, 1},
                                    {97, 1, 1},
                                    {1000003, 1, 1},
                                    {1 << 24, 1, 1},
                                    {1920, 1080, 1},
                                    {3, 5000, 1},
                                    {1, 1, 999},
                                    {50, 50, 50}}};

uint64_t groupCount(const Extent &global, const Extent &local) {
  return divideUp(global[0], local[0]) * divideUp(global[1], local[1]) * divideUp(global[2], local[2]);
}

TEST(Grouping, AChosenLocalSizeDividesTheRangeAndFillsVectors) {
  for (const Extent &global : ranges) {
    Extent local = chooseLocalSize(global, 16, 4);
    EXPECT_EQ(groupCount(global, local) * volume(local), volume(global));
    EXPECT_LE(volume(local), 4096);
    EXPECT_TRUE(global[0] % 16 != 0 || local[0] % 16 == 0);
  }
}

TEST(Grouping, RegroupingGivesWholeTilesAndWorkForEveryThread) {
  for (const Extent &global : ranges) {
    Extent local = regroup({.global = global}, {.tile = {32, 4}}, 4);
    EXPECT_TRUE(local[0] % 32 == 0 || local[0] == global[0]);
    EXPECT_TRUE(local[1] % 4 == 0 || local[1] == global[1]);
    EXPECT_GE(groupCount(global, local), std::min<uint64_t>(groupCount(global, {32, 4, 1}), 4 * 8));
  }
}

TEST(Shares, EachThreadStartsOnItsOwnPart) {
  Shares shares(4);
  shares.deal({.units = 400, .shares = 4});
  for (uint32_t thread : {2, 0, 3, 1}) {
    Shares::Cursor cursor{thread};
    EXPECT_EQ(shares.claim(cursor)->begin, thread * 100);
  }
}

TEST(Shares, EveryUnitIsClaimedOnceThoughSomeOwnersNeverCome) {
  std::vector<int> claims(100'003);
  Shares shares(7);
  shares.deal({.units = claims.size(), .shares = 7, .longestRun = 5});
  auto claimAll = [&](uint32_t thread) {
    Shares::Cursor cursor{thread};
    while (auto units = shares.claim(cursor))
      for (uint64_t unit = units->begin; unit < units->end; ++unit) ++claims[unit];
  };
  {
    std::jthread first(claimAll, 1), second(claimAll, 2), third(claimAll, 6);
  }
  EXPECT_THAT(claims, testing::Each(1));
}

TEST(Crew, OnlyTheLastToLeaveAClosedCrewGetsTheTotal) {
  Crew crew(2);
  EXPECT_EQ(crew.join(), std::nullopt);
  crew.open({.units = 2});
  EXPECT_EQ(crew.join(), 0);
  EXPECT_EQ(crew.leave(1), std::nullopt);
  EXPECT_EQ(crew.join(), 1);
  EXPECT_EQ(crew.join(), 2);
  crew.close();
  crew.close();
  EXPECT_EQ(crew.join(), std::nullopt);
  EXPECT_EQ(crew.leave(2), std::nullopt);
  EXPECT_TRUE(crew.isAlone());
  EXPECT_EQ(crew.leave(4), 7);
}

TEST(Crew, EachStageEndsOnceWhileThreadsKeepTryingToJoin) {
  constexpr uint64_t stages = 2000, units = 50;
  Crew crew(4);
  std::vector<uint64_t> runs(units);
  std::atomic<uint64_t> ended = 0;
  auto serve = [&](uint32_t thread) {
    for (; ended < stages; std::this_thread::yield()) {
      if (!crew.join()) continue;
      uint64_t own = 0;
      for (Shares::Cursor cursor{thread}; auto claimed = crew.shares.claim(cursor); own += claimed->size())
        for (uint64_t unit = claimed->begin; unit < claimed->end; ++unit) ++runs[unit];
      crew.close();
      const std::optional<uint64_t> total = crew.leave(own);
      if (!total) continue;
      EXPECT_EQ(*total, units);
      EXPECT_THAT(runs, testing::Each(ended + 1));
      if (++ended < stages) crew.open({.units = units, .shares = 4});
    }
  };
  crew.open({.units = units, .shares = 4});
  std::jthread first(serve, 0), second(serve, 1), third(serve, 2), fourth(serve, 3);
}

TEST(Quota, TheTightestLimitAboveTheGroupCounts) {
  test::ScratchFolder root;
  root.write("jobs/cpu.max", "250000 100000\n");
  root.write("jobs/memory.max", "max\n");
  root.write("jobs/mine/cpu.max", "max 100000\n");
  root.write("jobs/mine/memory.max", "1048576\n");
  Quota quota = readQuota(root.path(), "/jobs/mine");
  EXPECT_EQ(quota.processors, 3);
  EXPECT_EQ(quota.memoryBytes, 1048576);
  EXPECT_EQ(readQuota(root.path(), "/").processors, std::nullopt);
}

Topology synthetic(const char *description) {
  setenv("HWLOC_SYNTHETIC", description, 1);
  Topology topology;
  unsetenv("HWLOC_SYNTHETIC");
  return topology;
}

/// Each part's threads, and the mask of its processors.
std::vector<std::pair<uint32_t, uint64_t>> summary(const std::vector<Allotment> &parts) {
  std::vector<std::pair<uint32_t, uint64_t>> pairs;
  pairs.reserve(parts.size());
  for (const Allotment &part : parts) pairs.emplace_back(part.threads, part.processors.to_ullong());
  return pairs;
}

TEST(Topology, EachDomainGetsItsProcessorsAndDividesFurther) {
  using testing::ElementsAre, testing::Pair;
  Topology topology = synthetic("pack:2 [numa] l3:1 l2:2 l1d:1 core:1 pu:2");
  std::vector<Allotment> nodes = topology.divide({8}, CL_DEVICE_AFFINITY_DOMAIN_NUMA);
  ASSERT_THAT(summary(nodes), ElementsAre(Pair(4, 0x0f), Pair(4, 0xf0)));
  EXPECT_THAT(summary(topology.divide(nodes[1], CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE)), ElementsAre(Pair(4, 0xf0)));
  EXPECT_THAT(summary(topology.divide(nodes[1], CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE)),
              ElementsAre(Pair(2, 0x30), Pair(2, 0xc0)));
  EXPECT_THAT(topology.divide({8}, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE), testing::IsEmpty());
}

TEST(Topology, FewThreadsAreSpreadAndNoProcessorIsInTwoParts) {
  using testing::ElementsAre, testing::Pair;
  Topology topology = synthetic("pack:4 [numa] [numa] pu:2");
  EXPECT_THAT(summary(topology.divide({2}, CL_DEVICE_AFFINITY_DOMAIN_NUMA)), ElementsAre(Pair(1, 0x03), Pair(1, 0x30)));
  EXPECT_THAT(summary(topology.divide({8}, CL_DEVICE_AFFINITY_DOMAIN_NUMA)),
              ElementsAre(Pair(2, 0x03), Pair(2, 0x0c), Pair(2, 0x30), Pair(2, 0xc0)));
}

TEST(Topology, NeighbouringThreadsShareANodeAndOneNodeBindsNone) {
  EXPECT_THAT(synthetic("pack:2 [numa] l3:2 pu:2").place(6), testing::ElementsAre(0x0f, 0x0f, 0x0f, 0xf0, 0xf0, 0xf0));
  EXPECT_THAT(synthetic("pack:1 [numa] l3:4 pu:16").place(64), testing::IsEmpty());
}

TEST(Program, VariablesAreInitializedOnceForEachLoadAndSharedByKernels) {
  setenv("WEFT_COMPILER", WEFT_BUILT_COMPILER, 0);
  Reply reply = askCompiler(CompileRequest{.source = R"(
    global int counter = 40;
    global int *global where = &counter;
    kernel void first(global int *out) { *out = ++counter; }
    kernel void second(global int *out) { *out = ++*where; })",
                                           .options = "-cl-std=CL3.0",
                                           .language = {{"__opencl_c_program_scope_global_variables"}}});
  ASSERT_EQ(reply.outcome, Outcome::Success) << reply.log;
  auto resultOf = [](driver::Program &program, size_t kernel) {
    int result = 0;
    std::array address{&result};
    driver::Launch launch{.arguments = driver::ArgumentBlock(std::as_bytes(std::span(address)))};
    launch.code = &program.prepare(kernel, launch);
    Workspace workspace;
    std::atomic<bool> hasFault = false;
    Job(launch).run(workspace, {0, 1}, hasFault);
    return result;
  };
  auto device = createDevice(Buffers::Shared);
  for (int load = 0; load < 2; ++load) {
    Ref<driver::Program> program = device->load(std::make_shared<Module>(reply.module), {});
    EXPECT_EQ(resultOf(*program, 0), 41);
    EXPECT_EQ(resultOf(*program, 1), 42);
  }
}

TEST(Replay, ALongLaunchIsSharedThoughTheLastOneOfItsKernelWasShort) {
  setenv("WEFT_COMPILER", WEFT_BUILT_COMPILER, 0);
  Reply reply = askCompiler(CompileRequest{.source = "kernel void group(global int *out) { *out = get_local_id(0); }"});
  ASSERT_EQ(reply.outcome, Outcome::Success) << reply.log;
  auto device = createDevice(Buffers::Shared);
  Ref<driver::Program> program = device->load(std::make_shared<Module>(reply.module), {});
  driver::Launch launch{.range = {.global = {8, 1, 1}, .local = {1, 1, 1}}};
  launch.code = &program->prepare(0, launch);
  const driver::Command command = launch;
  const std::array<uint32_t, 1> afterFirst{0};
  const Graph graph(std::array<driver::Node, 2>{{{&command, {}}, {&command, afterFirst}}});
  graph.jobs({0, 1}).front().conclude(1'000'000);
  graph.jobs({1, 2}).front().conclude(1'000);

  const driver::Command replay = driver::Replay{&graph};
  Stage stage(replay);
  EXPECT_EQ(stage.units(), 8);
  ASSERT_TRUE(stage.advance());
  EXPECT_EQ(stage.units(), 1);
  EXPECT_FALSE(stage.advance());
}

driver::Capabilities capabilitiesWith(std::initializer_list<std::pair<const char *, const char *>> settings) {
  for (auto [name, value] : settings) setenv(name, value, 1);
  driver::Capabilities capabilities = createDevice(Buffers::Shared)->capabilities();
  for (auto [name, value] : settings) unsetenv(name);
  return capabilities;
}

TEST(CpuSettings, TheTargetSetsTheLanesUnlessAValidWidthIsGiven) {
  auto lanes = [](const char *target, const char *width) {
    return capabilitiesWith({{"WEFT_CPU_TARGET", target}, {"WEFT_CPU_WIDTH", width}}).preferredGroupMultiple;
  };
#ifdef __x86_64__
  EXPECT_EQ(lanes("x86-64-v2", ""), 4);
  EXPECT_EQ(lanes("x86-64-v3", ""), 8);
  EXPECT_EQ(lanes("x86-64-v4", ""), 16);
#endif
  EXPECT_EQ(lanes("", "1"), 1);
  EXPECT_EQ(lanes("", "5"), lanes("", ""));
}

TEST(CpuSettings, ThreadsAreComputeUnitsUpToALimit) {
  EXPECT_EQ(capabilitiesWith({{"WEFT_CPU_THREADS", "5"}}).computeUnits, 5);
  EXPECT_EQ(capabilitiesWith({{"WEFT_CPU_THREADS", "99999999999"}}).computeUnits, 1024);
}

} // namespace
} // namespace weft::cpu
