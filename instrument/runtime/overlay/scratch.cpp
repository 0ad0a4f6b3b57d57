#include "instrument/runtime/overlay/scratch.h"

#include <atomic>
#include <ctime>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/scope.h"

namespace perfcast::overlay {
namespace {

Path move_path(unsigned long index) {
  Path path = scope().scratch;
  path.join("moves/").append_number(index);
  return path;
}

Path forward_path(std::string_view real) {
  Path path = scope().scratch;
  path.join("forwards").append(real);
  return path;
}

unsigned long count_moves() {
  unsigned long count = 0;
  while (kernel::type_of(move_path(count))) ++count;
  return count;
}

// EEXIST when the link has that target already.
int set_symlink(const Path& link, const char* target) {
  if (const int error = make_scratch_folders(parent_of(link.view()))) return error;
  if (const int error = kernel::make_symlink(target, link); error != EEXIST) return error;
  Path other;
  if (!kernel::read_link(link, other) && other.view() == target) return EEXIST;
  if (const int error = unique_work_path(other)) return error;
  if (const int error = kernel::make_symlink(target, other)) return error;
  return kernel::rename(other, link);
}

// A real path is the name before any move, so replaying the moves since then gives the present name.
bool replay_moves(Path& path) {
  Path move;
  unsigned long index = 0;
  bool moved = !kernel::read_link(forward_path(path.view()), move);
  if (moved) path.assign(std::from_chars(move.view().begin(), move.view().end(), index).ptr);
  for (; !kernel::read_link(move_path(index), move); ++index) {
    const std::string_view from = before(move.view(), move.view().find("//"));
    if (!is_within(path.view(), from)) continue;
    const size_t from_size = from.size();
    path = move.assign(after(move.view(), from_size + 1)).append(after(path.view(), from_size));
    moved = true;
  }
  return moved;
}

}  // namespace

bool anything_changed() {
  static std::atomic<bool> changed = false;
  if (!changed && kernel::type_of(scope().upper_root)) changed = true;
  return changed;
}

int make_scratch_folders(std::string_view folder) {
  Path path(folder);
  if (kernel::type_of(path) == S_IFDIR) return 0;
  path = scope().scratch;
  if (!is_within(folder, path.view())) return ENAMETOOLONG;
  for (std::string_view rest = after(folder, path.view().size() + 1); !rest.empty();) {
    const int error = kernel::make_folder(path.join(take_word(rest, "/")));
    if (error && error != EEXIST) return error;
  }
  return 0;
}

int unique_work_path(Path& path) {
  path = scope().scratch;
  if (const int error = make_scratch_folders(path.join("work").view())) return error;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  path.join(scope().host.view()).append("-").append_number(kernel::call(SYS_gettid));
  path.append("-").append_number(now.tv_sec).append("-").append_number(now.tv_nsec);
  return 0;
}

Path mark_path(const Path& upper) {
  Path path(parent_of(upper.view()));
  path.join(marks_name).join(last_name(upper.view()));
  return path;
}

Path stand_in_path(const Path& upper_folder) {
  Path path = upper_folder;
  path.join(marks_name).join(marks_name);
  return path;
}

int set_mark(const Path& upper, const char* target) { return set_symlink(mark_path(upper), target); }

int record_file_move(std::string_view real, std::string_view to) {
  Path forward;
  const int error = set_symlink(forward_path(real), forward.append_number(count_moves()).append(to).c_str());
  return error == EEXIST ? 0 : error;
}

bool any_folder_moved() { return kernel::type_of(move_path(0)) != 0; }

int record_folder_move(std::string_view from, std::string_view to) {
  Path move(from);
  if (move.append("/").append(to).too_long()) return ENAMETOOLONG;
  if (const int error = make_scratch_folders(parent_of(move_path(0).view()))) return error;
  for (unsigned long index = 0;; ++index) {
    if (const int error = kernel::make_symlink(move.c_str(), move_path(index)); error != EEXIST) return error;
  }
}

bool to_job_name(Path& path) {
  const std::string_view root = scope().upper_root.view();
  if (!is_within(path.view(), root)) return replay_moves(path);
  std::string_view name = after(path.view(), root.size());
  while (last_name(name) == marks_name) name.remove_suffix(marks_name.size() + 1);
  path.assign(name.empty() ? "/" : name);
  return true;
}

}  // namespace perfcast::overlay
