#include "instrument/guard/files/entries.h"

#include <cstdio>

#include "instrument/guard/files/listing.h"

namespace perfcast::guard {
namespace {

bool sticky_bit_forbids(const std::string& folder, const ResolvedPath& place) {
  const uid_t user = geteuid();
  if (user == 0 || !place.type()) return false;
  const struct stat status = status_of(folder);
  return (status.st_mode & S_ISVTX) && status.st_uid != user && status_of(place.shown()).st_uid != user;
}

// Returns the folder.
ResolvedPath check_entry(const View& view, const ResolvedPath& place) {
  if (place.is_kernels()) throw Errno{EPERM};
  ResolvedPath folder = locate(view, parent_of(place.name));
  check(access(folder.shown().c_str(), W_OK | X_OK));
  if (sticky_bit_forbids(folder.shown(), place)) throw Errno{EPERM};
  if (folder.mount != place.mount) throw Errno{EBUSY};
  return folder;
}

// Python, make and rsync go by a folder's time.
void open_for_change(const ResolvedPath& folder) {
  if (!folder.lower_type) return;
  const std::string stand_in = stand_in_path(folder.upper());
  const std::array now{timespec{.tv_nsec = UTIME_OMIT}, timespec{.tv_nsec = UTIME_NOW}};
  folder.layer().make_folders(parent_of(stand_in));
  for (const std::string& path : {parent_of(stand_in), stand_in})
    utimensat(AT_FDCWD, path.c_str(), now.data(), 0);
}

// Of two ranks that take away the same real file, the second gets ENOENT.
void hide_lower(const ResolvedPath& place) {
  if (place.lower_type && !place.layer().set_mark(place.upper(), removed_mark) && !place.upper_type)
    throw Errno{ENOENT};
}

void check_empty(const View& view, const ResolvedPath& folder) {
  if (!folder.lower_type && !folder.has_marks) return;  // The kernel will tell.
  for (const FolderEntry& entry : list_entries(view, folder)) {
    if (entry.name != "." && entry.name != "..") throw Errno{ENOTEMPTY};
  }
}

void discard_empty_folder(const View& view, const ResolvedPath& place) {
  check_empty(view, place);
  hide_lower(place);
  if (!place.upper_type || rmdir(place.upper().c_str()) == 0) return;
  if (!place.has_marks) throw Errno{errno};
  const std::string grave = place.layer().unique_work_path();
  chmod(place.upper().c_str(), S_IRWXU);
  check(rename(place.upper().c_str(), grave.c_str()));
  remove_tree(grave);
}

bool is_same_file(const ResolvedPath& one, const ResolvedPath& other) {
  if (!other.type()) return false;
  const struct stat first = status_of(one.shown());
  const struct stat second = status_of(other.shown());
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// In the kernel's order.
void check_rename(const ResolvedPath& from, const ResolvedPath& to, unsigned flags) {
  const bool swaps = flags & RENAME_EXCHANGE;
  if (from.trailing_dots) throw Errno{EBUSY};
  if (to.trailing_dots) throw Errno{flags & RENAME_NOREPLACE ? EEXIST : EBUSY};
  if (!from.type()) throw Errno{ENOENT};
  if ((flags & RENAME_NOREPLACE) && to.type()) throw Errno{EEXIST};
  if (swaps && !to.type()) throw Errno{ENOENT};
  if (swaps && to.type() != S_IFDIR && to.trailing_slash) throw Errno{ENOTDIR};
  if (from.type() != S_IFDIR && (from.trailing_slash || (!swaps && to.trailing_slash))) throw Errno{ENOTDIR};
  if (from.name == to.name) return;
  if (is_within(to.name, from.name)) throw Errno{EINVAL};
  if (is_within(from.name, to.name)) throw Errno{swaps ? EINVAL : ENOTEMPTY};
}

void move_lower(const ResolvedPath& from, const ResolvedPath& to) {
  hide_lower(from);
  to.layer().set_mark(to.upper(), from.lower);
}

void rename_file(const ResolvedPath& from, const ResolvedPath& to, unsigned flags) {
  if (from.upper_type) {
    hide_lower(from);
    if (renameat2(AT_FDCWD, from.upper().c_str(), AT_FDCWD, to.upper().c_str(), flags) != 0) {
      if (errno != EINVAL) throw Errno{errno};
      check(rename(from.upper().c_str(), to.upper().c_str()));  // NFS and Lustre take no flags.
    }
    // Only now, so that the name is never missing. A descriptor of the real file no longer leads to it.
    if (to.lower_type) to.layer().set_mark(to.upper(), removed_mark);
  } else {
    move_lower(from, to);
    if (to.upper_type) check(unlink(to.upper().c_str()));
  }
  if (from.lower_type) from.layer().record_file_move(from.lower, to.name);
}

void rename_folder(const View& view, const ResolvedPath& from, const ResolvedPath& to) {
  if (to.type()) discard_empty_folder(view, to);
  if (from.lower_type) move_lower(from, to);
  if (from.upper_type) check(rename(from.upper().c_str(), to.upper().c_str()));
  // Until a real folder has moved, no folder of the job's own can hold one.
  if (from.lower_type || from.layer().has_moved_folders())
    from.layer().record_folder_move(from.name, to.name);
}

void move_entry(const View& view, const ResolvedPath& from, const ResolvedPath& to, unsigned flags) {
  if (from.type() == S_IFDIR) return rename_folder(view, from, to);
  rename_file(from, to, flags);
}

// Other nodes may see the moment between the steps.
void exchange_entries(const View& view, const ResolvedPath& one, const ResolvedPath& other) {
  const std::string spare =
      join(parent_of(one.name), ".perfcast-" + last_name(one.layer().unique_work_path()));
  for (const auto& [from, to] : {std::pair(one.name, spare), {other.name, one.name}, {spare, other.name}})
    move_entry(view, locate(view, from), locate(view, to), 0);
}

}  // namespace

void prepare_entry(const View& view, const ResolvedPath& place) { open_for_change(check_entry(view, place)); }

void remove_file(const View& view, const ResolvedPath& place) {
  if (!place.type()) throw Errno{ENOENT};
  if (place.trailing_dots || place.trailing_slash) throw Errno{place.type() == S_IFDIR ? EISDIR : ENOTDIR};
  const ResolvedPath folder = check_entry(view, place);
  if (place.type() == S_IFDIR) throw Errno{EISDIR};
  open_for_change(folder);
  hide_lower(place);
  if (place.upper_type) check(unlink(place.upper().c_str()));
}

void remove_folder(const View& view, const ResolvedPath& place) {
  if (place.trailing_dots) throw Errno{place.trailing_dots == 1 ? EINVAL : ENOTEMPTY};
  if (!place.type()) throw Errno{ENOENT};
  const ResolvedPath folder = check_entry(view, place);
  if (place.type() != S_IFDIR) throw Errno{ENOTDIR};
  discard_empty_folder(view, place);
  open_for_change(folder);
}

void rename_entry(const View& view, const ResolvedPath& from, const ResolvedPath& to, unsigned flags) {
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) throw Errno{EINVAL};
  if (from.mount != to.mount || from.is_left_alone || to.is_left_alone) throw Errno{EXDEV};
  check_rename(from, to, flags);
  if (is_same_file(from, to)) return;
  const ResolvedPath old_folder = check_entry(view, from);
  const ResolvedPath new_folder = check_entry(view, to);
  const bool swaps = flags == RENAME_EXCHANGE;
  if (!swaps && to.type() && (from.type() == S_IFDIR) != (to.type() == S_IFDIR))
    throw Errno{to.type() == S_IFDIR ? EISDIR : ENOTDIR};
  // A folder that changes its parent has its ".." rewritten.
  for (const ResolvedPath* moved : {&from, swaps ? &to : &from}) {
    if (moved->type() == S_IFDIR && old_folder.name != new_folder.name)
      check(access(moved->shown().c_str(), W_OK));
  }
  if (!swaps && to.type() == S_IFDIR) check_empty(view, to);
  open_for_change(old_folder);
  open_for_change(new_folder);
  if (swaps) return exchange_entries(view, from, to);
  move_entry(view, from, to, flags);
}

}  // namespace perfcast::guard
