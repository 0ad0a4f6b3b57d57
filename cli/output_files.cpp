#include "cli/output_files.h"

#include <fmt/core.h>

#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "collector/store/own_paths.h"

namespace perfcast::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t marked_bytes = 4096;

bool has_mark(const std::string& path, const std::string& mark) {
  std::string start(marked_bytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), marked_bytes);
  return start.find(mark) != std::string::npos;
}

// After ">" the shell has emptied the file, and nothing is left to save.
bool is_appended_to(const fs::path& file) {
  std::error_code absent;
  return fs::is_regular_file("/dev/stdout", absent) && !fs::is_empty("/dev/stdout", absent) &&
         base::would_replace("/dev/stdout", file);
}

}  // namespace

void OutputFiles::add(const std::string& flag, const std::string& path) {
  base::check_output(path);
  for (const File& other : files_) {
    if (base::would_replace(path, fs::absolute(other.path)))
      throw base::BadInput(fmt::format("{} and {} name the same file", other.flag, flag),
                           "give each its own");
  }
  files_.push_back({flag, path});
}

void OutputFiles::add_default(const std::string& flag, const std::string& path, const std::string& mark) {
  std::error_code absent;
  if (fs::exists(path, absent) && !(fs::is_regular_file(path, absent) && has_mark(path, mark))) {
    throw base::BadInput(path + " is there already, and this command did not write it",
                         "move it away, or choose the place with " + flag);
  }
  add(flag, path);
}

void OutputFiles::spare_input(const std::string& role, const std::string& path) const {
  std::error_code absent;
  // An app's name may stand for its model, and is then no file.
  if (path != "-" && !fs::exists(path, absent)) return;
  const std::string input = fmt::format("the {} {}", role, path == "-" ? "on standard input" : path);
  for (const File& file : files_) {
    if (base::would_replace(file.path, path))
      throw base::BadInput(fmt::format("{} would overwrite {}", file.flag, input), "name another file");
  }
  if (is_appended_to(path))
    throw base::BadInput("the output would be added to " + input, "send it to another file");
}

void OutputFiles::spare_stores(const fs::path& store) const {
  for (const File& file : files_) {
    std::error_code absent;
    if (fs::is_other(file.path, absent) || fs::equivalent(file.path, "/dev/stdout", absent)) continue;
    if (const auto holder = collector::store_holding(file.path, store)) {
      throw base::BadInput(
          fmt::format("{} {} would write into the store {}", file.flag, file.path, holder->string()),
          "name a file outside it");
    }
  }
}

}  // namespace perfcast::cli
