#include "harness/scratch_folder.h"
#include "tensor/expectations.h"

#include <dlpack/dlpack.h>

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

} // namespace
} // namespace weft::tensor::test
