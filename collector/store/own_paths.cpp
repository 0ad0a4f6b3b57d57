#include "collector/store/own_paths.h"

#include <algorithm>
#include <string>

#include "base/files.h"
#include "collector/store/paths.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

bool is_in_trial_dir(const fs::path& within_store) {
  const fs::path folder = within_store.parent_path();
  return *within_store.begin() == store_paths::studies &&
         std::find(folder.begin(), folder.end(), store_paths::trial_files) != folder.end();
}

// A key ends in a user's number, so key.csv is the user's own file.
bool is_reserved(std::string_view name) {
  if (!name.starts_with(store_paths::key_prefix)) return std::ranges::count(store_paths::reserved, name) > 0;
  name.remove_prefix(store_paths::key_prefix.size());
  return !name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<fs::path> store_above(const fs::path& file, const fs::path& store_in_use) {
  std::error_code absent;
  for (fs::path entry = file; entry.has_relative_path(); entry = entry.parent_path()) {
    fs::path folder = entry.parent_path();
    if (is_in_trial_dir(file.lexically_relative(folder))) return std::nullopt;
    if (folder.filename() == store_paths::default_store) return folder;
    if (is_reserved(entry.filename().string()) &&
        (fs::exists(folder / store_paths::database, absent) ||
         base::resolved(folder / "") == base::resolved(store_in_use / "")))
      return folder;
    // An entry may be a link to another disk.
    for (const char* name : store_paths::reserved) {
      if (fs::equivalent(entry, store_in_use / name, absent)) return store_in_use;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> store_holding(const fs::path& file, const fs::path& store_in_use) {
  // The second is for a link in the store that leads out of it.
  const auto store = store_above(base::resolved(file), store_in_use);
  return store
             ? store
             : store_above(base::resolved(fs::absolute(file).parent_path()) / file.filename(), store_in_use);
}

}  // namespace perfcast::collector
