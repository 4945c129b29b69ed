#include "stand_in.h"

#include <sys/resource.h>

#include <fstream>

#include "binary/kernel_cache.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

class Cache : public WithStandIn {
protected:
  /// Whether the request gets an answer that was given before.
  bool hits(const Request &request) {
    Reply reply = askCompiler(request);
    bool seen = std::ranges::find(answers_, reply.log) != answers_.end();
    answers_.push_back(reply.log);
    return seen;
  }

  bool hits(const std::string &order, const std::string &file = "", const std::string &directory = "") {
    return hits(CompileRequest{.source = order, .options = file, .directory = folder.path() / directory});
  }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> found;
    for (const auto &entry : fs::directory_iterator(folder.path() / "weft/kernels"))
      if (entry.path().filename() != "tally") found.push_back(entry);
    return found;
  }

  fs::path copyCompiler(const std::string &name) {
    fs::copy_file(STAND_IN_COMPILER, folder.path() / name);
    return folder.path() / name;
  }

private:
  std::vector<std::string> answers_;
};

TEST_F(Cache, AWarmStartRunsNoCompiler) {
  EXPECT_FALSE(hits("source"));
  fs::path unusable = copyCompiler("not executable");
  fs::permissions(unusable, fs::perms::owner_read);
  set("WEFT_COMPILER", unusable);
  inChild([&] {
    EXPECT_TRUE(hits("source"));
    EXPECT_EQ(ask("other source").outcome, Outcome::Failure);
  });
}

TEST_F(Cache, EveryPartOfARequestIsInTheKey) {
  std::vector<Request> requests{
      CompileRequest{},
      CompileRequest{.source = "a"},
      CompileRequest{.options = "a"},
      CompileRequest{.headers = {{"a", "b"}}},
      CompileRequest{.headers = {{"a", "c"}}},
      CompileRequest{.language = {.features = {"a"}}},
      CompileRequest{.language = {.version = 120}},
      CompileRequest{.kind = ModuleKind::Object},
      LinkRequest{.inputs = {"a", "b"}},
      LinkRequest{.inputs = {"ab"}},
      LinkRequest{.inputs = {"ab"}, .options = "a"},
      GenerateRequest{},
      GenerateRequest{.bitcode = "a"},
      GenerateRequest{.kernel = "a"},
      GenerateRequest{.target = CpuTarget{.name = "x86-64-v2"}},
      GenerateRequest{.target = CpuTarget{.lanes = 8}},
      GenerateRequest{.target = CudaTarget{90, 78}},
      GenerateRequest{.target = CudaTarget{90, 80}},
      GenerateRequest{.specialization = {.localSize = {1, 1, 1}}},
      GenerateRequest{.specialization = {.zeroOffset = true}},
      GenerateRequest{.specialization = {.smallIds = true}},
  };
  for (const Request &request : requests) EXPECT_FALSE(hits(request));
  for (const Request &request : requests) EXPECT_TRUE(hits(request));
}

TEST_F(Cache, AnotherBuildOfTheCompilerHasItsOwnEntriesAndIdentity) {
  EXPECT_FALSE(hits("source"));
  std::string identity = codeIdentity({});

  fs::path rebuilt = copyCompiler("rebuilt");
  set("WEFT_COMPILER", rebuilt);
  EXPECT_EQ(codeIdentity({}), identity);

  std::fstream file(rebuilt, std::ios::in | std::ios::out | std::ios::binary);
  std::string start(4096, '\0'), buildIdNote("\3\0\0\0GNU\0", 8);
  file.read(start.data(), start.size());
  file.seekp(start.find(buildIdNote) + buildIdNote.size()) << "changed";
  file.close();
  EXPECT_FALSE(hits("source"));
  EXPECT_NE(codeIdentity({}), identity);
}

TEST_F(Cache, CodeIdentityFollowsTheTarget) {
  EXPECT_NE(codeIdentity(CpuTarget{"", 8}), codeIdentity(CpuTarget{"x86-64-v3", 8}));
  EXPECT_NE(codeIdentity(CpuTarget{"", 8}), codeIdentity(CpuTarget{"", 1}));
}

TEST_F(Cache, AHeaderThatChangesAppearsOrGoesIsAMiss) {
  auto missesOnce = [&] { return !hits("include", "a.h") && hits("include", "a.h"); };
  EXPECT_TRUE(missesOnce());
  folder.write("a.h", "");
  EXPECT_TRUE(missesOnce());
  folder.write("a.h", "one");
  EXPECT_TRUE(missesOnce());
  fs::remove(folder.write("a.h", "one"));
  EXPECT_TRUE(missesOnce());
}

TEST_F(Cache, TheDirectoryMattersOnlyThroughHeaders) {
  folder.write("first/a.h", "one");
  folder.write("alike/a.h", "one");
  folder.write("other/a.h", "two");
  EXPECT_FALSE(hits("include", "a.h", "first"));
  EXPECT_TRUE(hits("include", "a.h", "alike"));
  EXPECT_FALSE(hits("include", "a.h", "other"));
}

TEST_F(Cache, KeepsNeitherFailuresNorDatedReplies) {
  for (const char *order : {"fail", "fail", "use the date", "use the date"}) EXPECT_FALSE(hits(order));
}

TEST_F(Cache, RebuildsADamagedEntry) {
  hits("source");
  fs::path entry = entries().at(0);
  for (uint64_t size : {uint64_t{0}, uint64_t{10}, fs::file_size(entry) - 3, fs::file_size(entry) + 3}) {
    fs::resize_file(entry, size);
    EXPECT_FALSE(hits("source"));
    EXPECT_TRUE(hits("source"));
  }
  std::fstream(entry).seekp(-1, std::ios::end) << 'x';
  EXPECT_FALSE(hits("source"));
}

TEST_F(Cache, StaysWithinItsSizeAndKeepsWhatIsInUse) {
  set("WEFT_CACHE_MB", "1");
  hits("in use");
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    hits(std::string(100'000, letter));
    uint64_t total = 0;
    for (const fs::path &entry : entries()) {
      total += fs::file_size(entry);
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::minutes(1));
    }
    EXPECT_LE(total, 1 << 20);
    EXPECT_TRUE(hits("in use"));
  }
  EXPECT_TRUE(hits(std::string(100'000, 'z')));
}

TEST_F(Cache, PlainFilesAreMendedAndMakeRoomLikeEntries) {
  set("WEFT_CACHE_MB", "1");
  const KernelCache cache = KernelCache::fromSettings().value();
  ASSERT_TRUE(cache.keepFile("source.cl", "text"));
  const std::filesystem::path path = cache.pathFor("source.cl", "text");
  folder.write(path, "damage");
  ASSERT_TRUE(cache.keepFile("source.cl", "text"));
  EXPECT_EQ(folder.read(path), "text");
  EXPECT_FALSE(cache.keepFile("kernel.so", std::string(1 << 20, 'x')));

  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
  for (char letter : {'a', 'b', 'c'}) EXPECT_TRUE(cache.keepFile("kernel.so", std::string(400 << 10, letter)));
  EXPECT_FALSE(std::filesystem::exists(path.parent_path()));
}

TEST_F(Cache, SizeZeroTurnsItOff) {
  set("WEFT_CACHE_MB", "0");
  EXPECT_FALSE(hits("source") || hits("source"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(Cache, LivesUnderTheHomeFolderByDefaultAndIsPrivate) {
  set("XDG_CACHE_HOME", "");
  set("HOME", folder.path());
  hits("source");
  EXPECT_EQ(fs::status(folder.path() / ".cache/weft/kernels").permissions(), fs::perms::owner_all);
}

TEST_F(Cache, AnUnusableFolderIsNoError) {
  set("XDG_CACHE_HOME", folder.write("a file", ""));
  EXPECT_EQ(ask("source").outcome, Outcome::Success);
}

TEST_F(Cache, ALimitOnFileSizeDoesNotEndTheApplication) {
  inChild([&] {
    rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_EQ(ask(std::string(2000, 'x')).outcome, Outcome::Success);
    EXPECT_THAT(entries(), testing::IsEmpty());
  });
}

} // namespace
} // namespace weft::test
