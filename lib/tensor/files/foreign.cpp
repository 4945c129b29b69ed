#include "tensor/files/foreign.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::tensor::detail {

std::string_view identifyFile(std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::string_view pickle = "it is a Python pickle, which only Python can read; save it as safetensors";
  constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\x93NUMPY", "it is an .npy file; use load_npy"},
      {"PK\3\4", "it is a zip archive; use load_npz for an .npz, and save a PyTorch checkpoint as safetensors"},
      {"PK\5\6", "it is an empty zip archive"},
      {"\x1f\x8b\x08", "it is compressed with gzip"},
      {"GGUF", "it is a GGUF file"},
      {"\x89HDF", "it is an HDF5 file"},
  });
  if (start.empty()) return "it is empty, so it was truncated or never written";
  // Safetensors has no signature, but its JSON header follows a length of under 2^32.
  if (start.size() > 8 && start.substr(4, 5) == "\0\0\0\0{"sv) return "it is a safetensors file; use load_safetensors";
  for (const auto &[signature, kind] : signatures)
    if (start.starts_with(signature)) return kind;
  if (start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 && start[2] != 0) return pickle;
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "it is UTF-16 text";

  auto isControl = [](unsigned char letter) {
    return letter < ' ' && letter != '\t' && letter != '\n' && letter != '\r';
  };
  if (start.size() < 2 || std::ranges::any_of(start, isControl)) return "";
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  if (start.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; fetch the real file with 'git lfs pull'";
  if (start.starts_with('<')) return "it is an HTML or XML page, as a failed download leaves";
  if (start.starts_with('{') || start.starts_with('['))
    return "it is JSON text, such as a model's index or configuration";
  return start.size() < 8 ? "" : "it is text";
}

} // namespace weft::tensor::detail
