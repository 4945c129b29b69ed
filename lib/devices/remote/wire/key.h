// The secret that a server and its clients share. Its file holds 64 hexadecimal digits.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>

namespace weft::remote {

using Key = std::array<uint8_t, 32>;

/// WEFT_REMOTE_KEY, or `weft/key` in the user's folder for configuration. Throws if there is no such folder.
std::filesystem::path keyPath();

Key readKey(const std::filesystem::path &path);

/// Makes a new key that only its owner can read, unless there is one. True if it did.
bool createKey(const std::filesystem::path &path);

void fillRandomly(std::span<uint8_t> bytes);

} // namespace weft::remote
