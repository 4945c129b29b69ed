#include "support/error.h"
#include "support/host_memory.h"
#include "support/ref.h"
#include "support/region.h"
#include "support/small_vector.h"
#include "support/spin_lock.h"
#include "support/thread.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace weft {
namespace {

std::set<uint64_t> bytesOf(const Region &region) {
  std::set<uint64_t> bytes;
  for (uint64_t z = 0; z < region.extent[2]; ++z)
    for (uint64_t y = 0; y < region.extent[1]; ++y)
      for (uint64_t x = 0; x < region.extent[0]; ++x)
        bytes.insert(region.start + z * region.slicePitch + y * region.rowPitch + x);
  return bytes;
}

Region randomRegion(std::mt19937 &random) {
  Extent extent{1 + random() % 4, 1 + random() % 3, 1 + random() % 3};
  uint64_t rowPitch = extent[0] + random() % 8;
  return {random() % 40, extent, rowPitch, rowPitch * (extent[1] + random() % 3)};
}

TEST(Region, AgreesWithTheSetOfItsBytes) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 3000; ++round) {
    Region one = randomRegion(random), other = randomRegion(random);
    std::set<uint64_t> bytes = bytesOf(one);
    ASSERT_EQ(one.bounds().end, *bytes.rbegin() + 1);
    ASSERT_EQ(one.hasGaps(), bytes.size() != *bytes.rbegin() + 1 - *bytes.begin());
    ASSERT_EQ(one.overlaps(other),
              std::ranges::any_of(bytesOf(other), [&](uint64_t at) { return bytes.contains(at); }));
  }
}

TEST(Region, BoundsSaturateInsteadOfWrapping) {
  EXPECT_EQ(Region::linear(overflowed - 1, 8).bounds().end, overflowed);
  EXPECT_EQ((Region{0, {1, 1, 3}, 1, uint64_t{1} << 63}.bounds().end), overflowed);
}

TEST(SmallVector, KeepsItsElementsWhenItOutgrowsItsCapacityAndIsMoved) {
  SmallVector<std::string, 2> words;
  for (const char *word : {"warp", "and", "weft"}) words.append(word);
  SmallVector<std::string, 2> moved(std::move(words));
  EXPECT_THAT(std::vector(moved.begin(), moved.end()), testing::ElementsAre("warp", "and", "weft"));
  moved.clear();
  moved.append("again");
  EXPECT_THAT(std::vector(moved.begin(), moved.end()), testing::ElementsAre("again"));
}

TEST(Ref, TheLastOwnerDestroysTheObject) {
  struct Witness : RefCounted {
    explicit Witness(bool &destroyed) : destroyed(destroyed) {}
    ~Witness() override { destroyed = !tryAddReference(); }
    bool &destroyed;
  };
  bool destroyed = false;
  Ref<Witness> first = makeRef<Witness>(destroyed);
  Ref<RefCounted> second = first;
  first = {};
  EXPECT_FALSE(destroyed);
  second = {};
  EXPECT_TRUE(destroyed);
}

TEST(HostMemory, LargeBlocksAreAlignedAndStartAtDifferentPlacesInAPage) {
  constexpr size_t size = 4 << 20;
  std::set<uintptr_t> offsets;
  for (int block = 0; block < 4; ++block) {
    HostMemory memory(size);
    std::fill_n(memory.data(), size, std::byte{1});
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.data()) % 128, 0);
    offsets.insert(reinterpret_cast<uintptr_t>(memory.data()) % 4096);
  }
  EXPECT_EQ(offsets.size(), 4);
}

TEST(HostMemory, OnlyTheBlocksThatWereFreedLastAreKeptForReuse) {
  constexpr size_t size = 20 << 20, probe = 1 << 20;
  auto markOfNew = [&](std::vector<HostMemory> &blocks) {
    return static_cast<int>(blocks.emplace_back(size).data()[probe]);
  };
  std::vector<HostMemory> blocks;
  for (int mark = 1; mark <= 4; ++mark)
    std::fill_n(blocks.emplace_back(size).data(), 2 * probe, static_cast<std::byte>(mark));
  for (HostMemory &block : blocks) block = {};
  for (int mark : {4, 3, 0}) EXPECT_EQ(markOfNew(blocks), mark);
}

TEST(HostMemory, AnImpossibleSizeIsAnAllocationFailure) {
  EXPECT_THAT([] { return HostMemory(overflowed - 5); },
              testing::Throws<Error>(testing::Property(&Error::code, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
}

TEST(SpinLock, ExcludesMoreThreadsThanThereAreCores) {
  SpinLock lock;
  unsigned count = 0;
  std::vector<std::jthread> threads(2 * std::thread::hardware_concurrency() + 1);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int round = 0; round < 20'000; ++round) {
        std::lock_guard guard(lock);
        ++count;
      }
    });
  std::ranges::for_each(threads, &std::jthread::join);
  EXPECT_EQ(count, 20'000 * threads.size());
}

TEST(RunOnThreads, WaitsForEveryShareBeforeItThrows) {
  std::array<bool, 3> hasEnded{};
  for (size_t failing : {0, 1}) {
    hasEnded = {};
    auto work = [&](size_t index) {
      if (index == failing) throw std::range_error("one share");
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      hasEnded[index] = true;
    };
    EXPECT_THROW(runOnThreads("test", 3, work), std::range_error);
    EXPECT_EQ(hasEnded, (std::array{failing != 0, failing != 1, true}));
  }
}

} // namespace
} // namespace weft
