#include "instrument/runtime/overlay/listing.h"

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/scope.h"
#include "instrument/runtime/overlay/scratch.h"

namespace perfcast::overlay {
namespace {

template <class Visit>
int read_folder(const Path& path, Visit visit) {
  const kernel::File folder(path.c_str(), O_RDONLY | O_DIRECTORY);
  if (folder.error()) return folder.error() == ENOENT ? 0 : folder.error();
  alignas(dirent) std::array<char, 1024> buffer;
  while (true) {
    const long size = kernel::call(SYS_getdents64, folder.descriptor(), buffer.data(), buffer.size());
    if (size <= 0) return static_cast<int>(-size);
    for (long offset = 0; offset < size;) {
      dirent& entry = *reinterpret_cast<dirent*>(&buffer[offset]);
      offset += entry.d_reclen;
      if (const int error = visit(entry)) return error;
    }
  }
}

Path child(const Path& folder, std::string_view name) {
  Path path = folder;
  path.join(name);
  return path;
}

// These may lie inside the job's folder, where `rm -rf *` or `du` must not wander into them.
bool is_hidden(std::string_view path) {
  return path == scope().scratch.view() || path == scope().traces.view();
}

}  // namespace

bool needs_merging(const Place& folder) {
  return folder.upper_type || folder.lower.view() == parent_of(scope().scratch.view()) ||
         folder.lower.view() == parent_of(scope().traces.view());
}

// Which pass reports a name does not depend on whether it has a twin, so a copy made meanwhile loses none.
int list_entries(const Place& folder, int (*visit)(const dirent&, void*), void* context) {
  const Path marks = child(folder.upper, marks_name);
  const bool has_marks = folder.upper_type && kernel::type_of(marks);
  const auto report = [&](dirent& entry) {
    struct stat twin;
    if (folder.upper_type && entry.d_type != DT_DIR &&
        !kernel::status(child(folder.upper, entry.d_name), twin)) {
      entry.d_type = IFTODT(twin.st_mode);
      if (entry.d_type != DT_DIR) entry.d_ino = twin.st_ino;
    }
    return visit(entry, context);
  };
  const auto real_entry = [&](dirent& entry) {
    if (is_dot_or_dots(entry.d_name)) return visit(entry, context);
    if (has_marks && kernel::type_of(child(marks, entry.d_name))) return 0;
    return is_hidden(child(folder.lower, entry.d_name).view()) ? 0 : report(entry);
  };
  Path target;
  const auto moved_entry = [&](dirent& entry) {
    struct stat real;
    if (kernel::read_link(child(marks, entry.d_name), target) || target.view() == removed_mark) return 0;
    if (kernel::status(target, real)) return 0;
    entry.d_type = IFTODT(real.st_mode);
    entry.d_ino = real.st_ino;
    return report(entry);
  };
  const auto new_entry = [&](dirent& entry) {
    if (entry.d_name == marks_name) return 0;
    const bool marked = has_marks && !kernel::read_link(child(marks, entry.d_name), target);
    const bool reported = marked ? target.view() != removed_mark
                                 : folder.lower_type && kernel::type_of(child(folder.lower, entry.d_name));
    return reported ? 0 : visit(entry, context);
  };
  int error = folder.lower_type ? read_folder(folder.lower, real_entry) : 0;
  if (!error && has_marks) error = read_folder(marks, moved_entry);
  if (!error && folder.upper_type) error = read_folder(folder.upper, new_entry);
  return error;
}

}  // namespace perfcast::overlay
