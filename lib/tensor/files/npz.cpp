// NumPy's archives: a zip file with an .npy file for each array.
#include "tensor/files/file.h"

#include <zip.h>

namespace weft::tensor {

using namespace detail;

namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

class ArchiveEntry final : public Input {
public:
  ArchiveEntry(const InputFile &file, zip_t *archive, const zip_stat_t &facts)
      : Input(fmt::format("{}, at its entry '{}'", file.name(), facts.name), facts.size),
        entry_(zip_fopen_index(archive, facts.index, 0), zip_fclose) {
    expect(entry_ != nullptr, zip_strerror(archive));
  }

  /// The library compares the checksum when it reads past the end.
  void verify() {
    read(bytesLeft());
    char extra = 0;
    expect(readSome(&extra, 1) == 0, "it is longer than the archive says");
  }

private:
  /// An archive may overstate the size of an entry.
  uint64_t trustedBytes() const override { return 1 << 20; }

  size_t readSome(char *bytes, size_t size) override {
    zip_int64_t count = zip_fread(entry_.get(), bytes, size);
    if (count < 0) expect(false, zip_file_strerror(entry_.get()));
    return count;
  }

  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry_;
};

Archive openArchive(const std::filesystem::path &path, const InputFile &file) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  file.expect(!file.start().starts_with("PK"), "it is a truncated or damaged zip archive: " + cause);
  file.refuseAsForeign(cause);
}

} // namespace

std::map<std::string, Tensor> load_npz(const std::filesystem::path &path, Device device) {
  InputFile file("load_npz", path);
  Archive archive = openArchive(path, file);
  std::map<std::string, Tensor> tensors;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t facts;
    if (zip_stat_index(archive.get(), index, 0, &facts) != 0) file.expect(false, zip_strerror(archive.get()));
    std::string_view name = facts.name;
    // Archivers add folders, and macOS its own attributes.
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    file.expect(!name.ends_with("data.pkl"),
                "it is a PyTorch checkpoint, a zip archive of pickles; save it as safetensors");
    ArchiveEntry entry(file, archive.get(), facts);
    if (name.ends_with(".npy")) name.remove_suffix(4);
    tensors[std::string(name)] = readNpy(entry, device);
    entry.verify();
  }
  return tensors;
}

} // namespace weft::tensor
