#include "collector/store/folder.h"

#include <fstream>
#include "collector/store/paths.h"

namespace perfcast::collector {

namespace fs = std::filesystem;

std::error_code make_store(const fs::path& store) {
  std::error_code failure;
  const bool made = fs::create_directories(store, failure);
  if (failure) return failure;
  std::error_code unknown;
  const auto holds = [&](const char* name) { return fs::exists(store / name, unknown); };
  // A probe or the user may have made the folder. Under another name it may hold the user's own files.
  const bool unused = (store / "").parent_path().filename() == store_paths::default_store &&
                      !holds(store_paths::git_ignore) && !holds(store_paths::incoming) &&
                      !holds(store_paths::database) && !holds(store_paths::studies) &&
                      !holds(store_paths::models);
  if (made || unused) std::ofstream(store / store_paths::git_ignore) << "*\n";
  return {};
}

}  // namespace perfcast::collector
