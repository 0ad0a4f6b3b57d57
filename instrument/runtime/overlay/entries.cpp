#include "instrument/runtime/overlay/entries.h"

#include <cstdio>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/listing.h"
#include "instrument/runtime/overlay/scratch.h"

namespace perfcast::overlay {
namespace {

bool sticky_bit_forbids(const Path& folder, const Place& place) {
  const uid_t user = geteuid();
  struct stat status;
  if (user == 0 || !place.type() || kernel::status(folder, status)) return false;
  if (!(status.st_mode & S_ISVTX) || status.st_uid == user) return false;
  return !kernel::status(place.shown(), status) && status.st_uid != user;
}

int check_empty(const Place& folder) {
  return list_entries(
      folder, [](const dirent& entry, void*) { return is_dot_or_dots(entry.d_name) ? 0 : ENOTEMPTY; },
      nullptr);
}

// Of two ranks that take away the same real file, the second gets ENOENT.
int hide_lower(const Place& place) {
  if (!place.lower_type) return 0;
  const int error = set_mark(place.upper, removed_mark);
  if (error != EEXIST) return error;
  return place.upper_type ? 0 : ENOENT;
}

int discard_empty_folder(const Place& place) {
  if (const int error = check_empty(place)) return error;
  if (const int error = hide_lower(place)) return error;
  if (!place.upper_type) return 0;
  const int error = kernel::unlink(place.upper, AT_REMOVEDIR);
  Path path = place.upper;
  if (error != ENOTEMPTY || !kernel::type_of(path.join(marks_name))) return error;
  const int no_name = unique_work_path(path);
  return no_name ? no_name : kernel::rename(place.upper, path);
}

bool same_file(const Place& one, const Place& other) {
  struct stat first;
  struct stat second;
  return other.type() && !kernel::status(one.shown(), first) && !kernel::status(other.shown(), second) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int check_rename(const Place& from, const Place& to, unsigned flags) {
  if (flags & ~RENAME_NOREPLACE) return EINVAL;  // as on NFS and Lustre
  if (from.trailing_dots || to.trailing_dots) return EBUSY;
  if (!from.type()) return ENOENT;
  if (flags && to.type()) return EEXIST;
  if (from.type() != S_IFDIR && (from.trailing_slash || to.trailing_slash)) return ENOTDIR;
  if (from.name() == to.name()) return 0;
  if (is_within(to.name(), from.name())) return EINVAL;
  return is_within(from.name(), to.name()) ? ENOTEMPTY : 0;
}

int move_lower(const Place& from, const Place& to) {
  if (const int error = hide_lower(from)) return error;
  const int error = set_mark(to.upper, from.lower.c_str());
  if (!error || error == EEXIST) return 0;
  set_mark(from.upper, from.lower.c_str());
  return error;
}

int rename_file(const Place& from, const Place& to, unsigned flags) {
  if (to.type() == S_IFDIR) return EISDIR;
  int error = from.upper_type ? hide_lower(from) : move_lower(from, to);
  if (!error && from.upper_type) error = kernel::rename(from.upper, to.upper, flags);
  if (!error && !from.upper_type && to.upper_type) error = kernel::unlink(to.upper);
  return error || !from.lower_type ? error : record_file_move(from.lower.view(), to.name());
}

int rename_folder(const Place& from, const Place& to) {
  if (to.type() && to.type() != S_IFDIR) return ENOTDIR;
  int error = to.type() ? discard_empty_folder(to) : 0;
  if (!error && from.lower_type) error = move_lower(from, to);
  if (!error && from.upper_type) error = kernel::rename(from.upper, to.upper);
  // Until a real folder has moved, no folder of the job's own can hold one.
  if (error || (!from.lower_type && !any_folder_moved())) return error;
  return record_folder_move(from.name(), to.name());
}

}  // namespace

int prepare_entry(const Place& place) {
  Path folder(parent_of(place.name()));
  folder = locate(AT_FDCWD, folder.c_str(), Last::follow).shown();
  if (const int error = kernel::access(folder, W_OK | X_OK)) return error;
  if (sticky_bit_forbids(folder, place)) return EPERM;
  return make_scratch_folders(parent_of(place.upper.view()));
}

int remove_file(const Place& place) {
  if (!place.type()) return ENOENT;
  if (place.type() == S_IFDIR) return EISDIR;
  if (place.trailing_slash) return ENOTDIR;
  int error = prepare_entry(place);
  if (!error) error = hide_lower(place);
  return error || !place.upper_type ? error : kernel::unlink(place.upper);
}

int remove_folder(const Place& place) {
  if (place.trailing_dots) return place.trailing_dots == 1 ? EINVAL : ENOTEMPTY;
  if (place.type() != S_IFDIR) return place.type() ? ENOTDIR : ENOENT;
  const int error = prepare_entry(place);
  return error ? error : discard_empty_folder(place);
}

int rename_entry(const Place& from, const Place& to, unsigned flags) {
  if (const int error = check_rename(from, to, flags)) return error;
  if (same_file(from, to)) return 0;
  if (const int error = prepare_entry(from)) return error;
  if (const int error = prepare_entry(to)) return error;
  return from.type() == S_IFDIR ? rename_folder(from, to) : rename_file(from, to, flags);
}

}  // namespace perfcast::overlay
