// A hash of text that holds secrets, from which no one without the key can test a guess.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace perfcast::study {

using HashKey = std::array<uint64_t, 2>;

// This user's key in the store. It is made when first needed, and only they can read it. Throws Error.
HashKey own_key(const std::filesystem::path& store);

// SipHash-2-4 (Aumasson and Bernstein, 2012).
uint64_t keyed_hash(const HashKey& key, std::string_view bytes);

}  // namespace perfcast::study
