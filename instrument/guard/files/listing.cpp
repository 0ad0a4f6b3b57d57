#include "instrument/guard/files/listing.h"

#include <dirent.h>

#include <unordered_map>

namespace perfcast::guard {
namespace {

std::vector<FolderEntry> read_folder(const std::string& path) {
  std::vector<FolderEntry> entries;
  DIR* stream = opendir(path.c_str());
  if (!stream) throw Errno{errno};
  while (const dirent* entry = readdir(stream))
    entries.push_back({entry->d_name, entry->d_ino, entry->d_type});
  closedir(stream);
  return entries;
}

}  // namespace

bool needs_merging(const View& view, const ResolvedPath& folder) {
  if (!folder.lower_type) return folder.has_marks;
  return folder.upper_type || std::ranges::any_of(view.hidden(), [&](const std::string& path) {
           return parent_of(path) == folder.lower;
         });
}

// Real entries keep their order. One that is gone is left with no name.
std::vector<FolderEntry> list_entries(const View& view, const ResolvedPath& folder) {
  std::vector<FolderEntry> entries =
      folder.lower_type ? read_folder(folder.lower) : std::vector<FolderEntry>();
  std::unordered_map<std::string, size_t> positions;
  for (const FolderEntry& entry : entries) positions.emplace(entry.name, positions.size());
  const auto slot = [&](const std::string& name) -> FolderEntry& {
    const auto [found, is_new] = positions.emplace(name, entries.size());
    return is_new ? entries.emplace_back() : entries[found->second];
  };
  for (const std::string& path : view.hidden()) {
    if (folder.lower_type && parent_of(path) == folder.lower) slot(last_name(path)) = {};
  }
  if (folder.upper_type) {
    const std::vector<FolderEntry> uppers = read_folder(folder.upper());
    const std::string marks = join(folder.upper(), marks_name);
    for (const std::string& name : names_in(marks)) {
      const auto target = link_target(join(marks, name));
      struct stat real{};
      const bool has_moved_here = target && target != removed_mark && lstat(target->c_str(), &real) == 0;
      slot(name) = has_moved_here
                       ? FolderEntry{name, real.st_ino, static_cast<unsigned char>(IFTODT(real.st_mode))}
                       : FolderEntry{};
    }
    for (const FolderEntry& upper : uppers) {
      FolderEntry& entry = slot(upper.name);
      if (upper.name != marks_name && (entry.name.empty() || upper.type != DT_DIR)) entry = upper;
    }
  }
  std::erase_if(entries, [](const FolderEntry& entry) { return entry.name.empty(); });
  return entries;
}

}  // namespace perfcast::guard
