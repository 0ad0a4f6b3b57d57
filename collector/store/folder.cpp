#include "collector/store/folder.h"

#include <fstream>

namespace perfcast::collector {

namespace fs = std::filesystem;

std::error_code make_store(const fs::path& store) {
  std::error_code failure;
  const bool made = fs::create_directories(store, failure);
  if (failure) return failure;
  std::error_code unknown;
  const auto holds = [&](const char* name) { return fs::exists(store / name, unknown); };
  // A probe or the user may have made the folder. Under another name it may hold the user's own files.
  const bool unused = (store / "").parent_path().filename() == ".perfcast" && !holds(".gitignore") &&
                      !holds("incoming") && !holds("runs.db") && !holds("studies") && !holds("models");
  if (made || unused) std::ofstream(store / ".gitignore") << "*\n";
  return {};
}

}  // namespace perfcast::collector
