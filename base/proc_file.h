// Reads the files of /proc that have lines of the form `label: number`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace perfcast::base {

// `label` has its colon. None where the line or the file is missing, as it is once its process has gone.
std::optional<uint64_t> proc_field(const std::filesystem::path& file, std::string_view label, int radix = 10);

}  // namespace perfcast::base
