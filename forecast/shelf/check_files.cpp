#include "forecast/shelf/check_files.h"

#include <fmt/core.h>

#include <bit>
#include <ranges>

#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {

namespace fs = std::filesystem;

fs::path checks_folder(const fs::path& store, const models::Model& model) {
  return shelf_path(store, model.app, model.machine).replace_extension(".checks");
}

std::string fingerprint(const models::Regression& regression) {
  return fmt::format("{:016x}", std::bit_cast<uint64_t>(regression.error()));
}

std::set<std::string> check_names(const fs::path& folder, const std::string& prefix) {
  std::set<std::string> names;
  std::error_code absent;
  for (fs::directory_iterator entry(folder, absent), end; entry != end; entry.increment(absent)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix)) names.insert(name);
  }
  return names;
}

void keep_latest_checks(const fs::path& folder, const std::string& kind, const std::string& own,
                        size_t most) {
  const std::set<std::string> names = check_names(folder, kind);
  size_t kept = 0;
  std::error_code gone_already;
  for (const std::string& name : std::views::reverse(names)) {
    if (!name.starts_with(own) || ++kept > most) fs::remove(folder / name, gone_already);
  }
}

}  // namespace perfcast::forecast
