// Which paths are a store's own, so that no result is written there.
#pragma once

#include <filesystem>
#include <optional>

namespace perfcast::collector {

// The store that writing this file would change, if any: the one in use, or another that the path runs
// through. A store may share its folder with the user's files, and a trial's {trial_dir} is the job's.
std::optional<std::filesystem::path> store_holding(const std::filesystem::path& file,
                                                   const std::filesystem::path& store_in_use);

}  // namespace perfcast::collector
