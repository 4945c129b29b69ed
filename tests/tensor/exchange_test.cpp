#include "harness/scratch_folder.h"
#include "tensor/expectations.h"

#include <sys/stat.h>

#include <fstream>
#include <future>

namespace weft::tensor::test {
namespace {

struct Files : testing::Test {
  std::string contentsOf(const std::filesystem::path &path) const {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }
  weft::test::ScratchFolder folder;
};

TEST_F(Files, NumPysLoadInEveryOrderAndVersion) {
  for (auto [file, dtype] : {std::pair{"plain", DType::Float32},
                             {"fortran-big-endian", DType::Int16},
                             {"complex-big-endian", DType::Complex64},
                             {"half", DType::Float16}}) {
    Tensor tensor = load_npy(std::string(CASES "/numpy/") + file + ".npy");
    EXPECT_EQ(tensor.dtype(), dtype);
    EXPECT_EQ(tensor.sizes(), (Shape{2, 3}));
    EXPECT_THAT(valuesOf(tensor), ElementsAre(0, 1, 2, 3, 4, 5)) << file;
  }
}

TEST_F(Files, AreSavedAsNumPySavesThemAndAFailureKeepsTheOldOne) {
  std::filesystem::path path = folder.path() / "a b.npy";
  save_npy(path, floats({0, 3, 1, 4, 2, 5}).view({3, 2}).t());
  EXPECT_REFUSED(save_npy(path, zeros({1}, {DType::BFloat16})), "bfloat16");
  EXPECT_REFUSED(Graph([&] { save_npy(path, zeros({1})); }), "graph");
  EXPECT_EQ(contentsOf(path), contentsOf(CASES "/numpy/plain.npy"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  for (const Shape &sizes : {Shape{}, Shape{0}}) {
    save_npy(path, zeros(sizes));
    EXPECT_EQ(load_npy(path).sizes(), sizes);
  }
}

TEST_F(Files, SafetensorsComeBack) {
  std::filesystem::path path = folder.path() / "model";
  save_safetensors(
      path, {{"a \"b\"", floats({1, 2, 3}).to(DType::BFloat16)}, {"count", full({}, 5)}, {"none", zeros({0, 2})}});
  std::map<std::string, Tensor> loaded = load_safetensors(path);
  EXPECT_THAT(valuesOf(loaded.at("a \"b\"")), ElementsAre(1, 2, 3));
  EXPECT_EQ(loaded.at("count").item<int64_t>(), 5);
  EXPECT_EQ(loaded.at("none").sizes(), (Shape{0, 2}));
}

TEST_F(Files, AMappedOneIsNeitherWrittenNorLostWhenItIsReplaced) {
  const std::filesystem::path path = folder.path() / "model";
  save_safetensors(path, {{"x", floats({1, 2})}, {"flags", full({1}, true)}, {"none", zeros({0})}});
  const Tensor x = map_safetensors(path).at("x");
  EXPECT_THAT(valuesOf(x.add_(1)), ElementsAre(2, 3));
  EXPECT_THAT(valuesOf(map_safetensors(path).at("x") * 2), ElementsAre(2, 4));
  const std::map<std::string, Tensor> old = map_safetensors(path);
  save_safetensors(path, {{"x", x}});
  EXPECT_THAT(valuesOf(cat({old.at("x"), old.at("flags"), map_safetensors(path).at("x")})), ElementsAre(1, 2, 1, 2, 3));
}

TEST_F(Files, ThatAreCutOrInconsistentAreRefused) {
  save_safetensors(folder.path() / "good", {{"x", floats({1, 2})}});
  std::string npy = contentsOf(CASES "/numpy/plain.npy"), safe = folder.read("good");
  for (size_t size = 0; size < npy.size(); ++size)
    EXPECT_REFUSED(load_npy(folder.write("cut", npy.substr(0, size))), "truncated");
  for (size_t size = 0; size < safe.size(); ++size)
    EXPECT_REFUSED(load_safetensors(folder.write("cut", safe.substr(0, size))), "truncated");
  auto changed = [&](std::string text, std::string_view from, std::string_view to) {
    return folder.write("bad", text.replace(text.find(from), to.size(), to));
  };
  EXPECT_REFUSED(load_npy(changed(npy, "(2, 3)", "(99999999999999, 3), }")), "truncated");
  EXPECT_REFUSED(load_npy(changed(npy, "(2, 3)", "(-2,3)")), "shape");
  EXPECT_REFUSED(load_npy(changed(npy, "<f4", "|O8")), "|O8");
  EXPECT_REFUSED(load_npy(changed(npy, "{", "[")), "malformed");
  EXPECT_REFUSED(load_safetensors(changed(safe, "[2]", "[3]")), "'x'");
  EXPECT_REFUSED(load_safetensors(folder.write("long", safe + "!")), "no tensor");
  EXPECT_REFUSED(load_npy(folder.path() / "missing"), "missing", "No such file");
}

TEST_F(Files, NumPysArchivesLoadStoredAndDeflated) {
  for (const char *file : {CASES "/numpy/stored.npz", CASES "/numpy/deflated.npz"}) {
    std::map<std::string, Tensor> loaded = load_npz(file);
    EXPECT_EQ(loaded.size(), 2);
    EXPECT_EQ(loaded.at("layer/größe").dtype(), DType::Int16);
    for (const auto &[name, tensor] : loaded) EXPECT_THAT(valuesOf(tensor), ElementsAre(0, 1, 2, 3, 4, 5)) << name;
  }
}

TEST_F(Files, ADamagedArchiveIsRefused) {
  std::string archive = contentsOf(CASES "/numpy/stored.npz");
  EXPECT_REFUSED(load_npz(folder.write("cut", archive.substr(0, archive.size() / 2))), "load_npz", "truncated");
  archive[archive.find("\x93NUMPY") + 130] ^= 1;
  EXPECT_REFUSED(load_npz(folder.write("flipped", archive)), "größe.npy", "CRC");
}

TEST_F(Files, EachEightBitRealLoadsAsPyTorchReadsIt) {
  std::map<std::string, Tensor> loaded = load_safetensors(CASES "/float8.safetensors");
  for (std::string name : {"e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"}) {
    EXPECT_EQ(loaded.at(name).dtype(), DType::BFloat16);
    EXPECT_THAT(valuesOf(loaded.at(name)),
                testing::Pointwise(testing::NanSensitiveFloatEq(), valuesOf(loaded.at(name + " widened"))));
  }
}

TEST_F(Files, SafetensorsKeepTheirMetadata) {
  EXPECT_EQ(load_safetensors_metadata(CASES "/float8.safetensors"), (Metadata{{"format", "pt"}}));
  const Metadata metadata{{"epoch", "3"}, {"note", "a \"b\"\né"}};
  save_safetensors(folder.path() / "with", {{"x", floats({1})}}, metadata);
  EXPECT_EQ(load_safetensors_metadata(folder.path() / "with"), metadata);
  EXPECT_EQ(load_safetensors(folder.path() / "with").size(), 1);
  save_safetensors(folder.path() / "without", {{"x", floats({1})}});
  EXPECT_EQ(load_safetensors_metadata(folder.path() / "without"), Metadata());
}

TEST_F(Files, OfAnotherKindAreNamed) {
  using namespace std::string_literals;
  for (const auto &[contents, kind] :
       {std::pair{"\xEF\xBB\xBF\r\n{\"weight_map\": {}}"s, "JSON"},
        {"{}", "JSON"},
        {"{\"meta\":{\"total_size\": 1}}", "JSON"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS"},
        {"<!DOCTYPE html><html>", "HTML"},
        {"\x80\x04\x95\x05\0\0\0\0\0\0\0}\x94."s, "pickle"},
        {"Entry not found", "text"},
        {"", "empty"}}) {
    std::filesystem::path path = folder.write("model", contents);
    EXPECT_REFUSED(load_safetensors(path), "load_safetensors", kind);
    EXPECT_REFUSED(load_npy(path), "load_npy", kind);
    EXPECT_REFUSED(load_npz(path), "load_npz", kind);
  }
  EXPECT_REFUSED(load_npy(CASES "/numpy/stored.npz"), "zip", "load_npz");
  EXPECT_REFUSED(load_safetensors(CASES "/numpy/stored.npz"), "zip");
  EXPECT_REFUSED(load_safetensors(CASES "/numpy/plain.npy"), "use load_npy");
  EXPECT_REFUSED(load_npy(CASES "/float8.safetensors"), "use load_safetensors");
}

TEST_F(Files, SavingFollowsLinksAndKeepsPermissions) {
  namespace fs = std::filesystem;
  using Save = void (*)(const fs::path &);
  for (Save save :
       std::initializer_list<Save>{[](const fs::path &path) { save_npy(path, ones({1})); },
                                   [](const fs::path &path) { save_safetensors(path, {{"x", ones({1})}}); }}) {
    weft::test::ScratchFolder scratch;
    const fs::path real = scratch.write("deep/real", "old"), &top = scratch.path();
    fs::permissions(real, fs::perms(0640));
    fs::create_symlink("real", top / "deep/near");
    fs::create_symlink("deep/near", top / "far");
    fs::create_symlink("deep/new", top / "dangling");
    fs::create_symlink("loop", top / "loop");
    for (const std::string &name : {std::string("far"), std::string("dangling"), std::string(255, 'x')})
      save(top / name);
    EXPECT_TRUE(fs::is_symlink(top / "far") && fs::is_symlink(top / "deep/near") && fs::is_symlink(top / "dangling"));
    EXPECT_EQ(contentsOf(real), contentsOf(top / std::string(255, 'x')));
    EXPECT_EQ(contentsOf(real), scratch.read("deep/new"));
    EXPECT_EQ(fs::status(real).permissions(), fs::perms(0640));
    EXPECT_REFUSED(save(top / "loop"), "symbolic links");
    EXPECT_REFUSED(save(top / "deep"), "directory");
    EXPECT_EQ(std::distance(fs::directory_iterator(top / "deep"), {}), 3);
  }
}

TEST_F(Files, SavingToAPipeWritesToIt) {
  std::filesystem::path pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::future<std::string> received = std::async(std::launch::async, [&] { return contentsOf(pipe); });
  save_npy(pipe, floats({0, 1, 2, 3, 4, 5}).view({2, 3}));
  EXPECT_EQ(received.get(), contentsOf(CASES "/numpy/plain.npy"));
  EXPECT_TRUE(std::filesystem::is_fifo(pipe));
}

TEST_F(Files, AResultWithAFaultDoesNotReplaceTheOldFile) {
  std::filesystem::path path = folder.write("loss", "old");
  EXPECT_REFUSED(save_npy(path, cross_entropy(zeros({1, 3}), integers({3}))), "cross_entropy");
  EXPECT_EQ(contentsOf(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

} // namespace
} // namespace weft::tensor::test
