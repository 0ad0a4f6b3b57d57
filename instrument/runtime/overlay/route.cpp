#include "instrument/runtime/overlay/route.h"

#include <algorithm>
#include <tuple>

#include "instrument/runtime/overlay/copy_up.h"
#include "instrument/runtime/overlay/entries.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/scope.h"
#include "instrument/runtime/overlay/scratch.h"

namespace perfcast::overlay {
namespace {

// The route of a call that may change something. `prepare` readies the place, and is skipped for those that
// are left alone. Whatever goes wrong, the call fails rather than reach the real file.
template <class Prepare>
Route route_write(int folder, const char* path, Last last, Prepare prepare) {
  Route route{path};
  if (!scope().active) return route;
  Place place = locate(folder, path, last);
  route.error = place.error;
  route.diverted = place.diverted || !place.left_alone;
  route.target = place.lower;
  if (!route.error && !place.left_alone) route.error = prepare(place, route.target);
  return route;
}

int prepare_new(const Place& place, Path& target) {
  target = place.upper;
  return prepare_entry(place);
}

int prepare_nameless(const Place& place, Path& target) {
  if (place.type() != S_IFDIR) return place.type() ? ENOTDIR : ENOENT;
  if (const int error = kernel::access(place.shown(), W_OK | X_OK)) return error;
  target = place.upper;
  return make_scratch_folders(target.view());
}

bool changes_content(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC); }

int prepare_open(Place& place, int flags, Path& target) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return prepare_nameless(place, target);
  if ((flags & O_CREAT) && place.trailing_slash) return EISDIR;
  if (!place.type()) return flags & O_CREAT ? prepare_new(place, target) : ENOENT;
  if ((flags & O_CREAT) && (flags & O_EXCL)) return EEXIST;
  if (place.type() == S_IFREG && !place.upper_type && changes_content(flags)) {
    if (flags & O_DIRECTORY) return ENOTDIR;
    if (const int error = kernel::access(place.lower, W_OK)) return error;
    if (const int error = copy_up(place, flags & O_TRUNC ? Content::drop : Content::keep)) return error;
  }
  target = place.shown();
  return 0;
}

int check_right(const Path& path, Right right) {
  struct stat status;
  if (const int error = kernel::status(path, status)) return error;
  if (geteuid() == 0 || geteuid() == status.st_uid) return 0;
  return right == Right::owner ? EPERM : kernel::access(path, W_OK);
}

timespec last_change(Path upper_folder) {
  struct stat entries{};
  struct stat marks{};
  kernel::status(upper_folder, entries);
  kernel::status(upper_folder.join(marks_name), marks);
  return std::max(entries.st_mtim, marks.st_mtim, [](const timespec& one, const timespec& other) {
    return std::tie(one.tv_sec, one.tv_nsec) < std::tie(other.tv_sec, other.tv_nsec);
  });
}

}  // namespace

Route route_read(int folder, const char* path, Last last) {
  Route route{path};
  if (!scope().active || !anything_changed()) return route;
  const Place place = locate(folder, path, last, Purpose::read);
  if (!place.diverted && (place.error || !place.upper_type)) return route;
  route.error = place.error || place.type() ? place.error : ENOENT;
  route.target = place.shown();
  route.diverted = place.diverted || route.target.view() != place.lower.view();
  if (place.upper_type && route.target.view() == place.lower.view())
    route.entries_changed = last_change(place.upper);
  return route;
}

Route route_open(int folder, const char* path, int flags) {
  const bool writes = !(flags & O_PATH) && (changes_content(flags) || (flags & O_CREAT));
  Last last = flags & O_NOFOLLOW ? Last::keep : Last::follow;
  if (!writes) return route_read(folder, path, last);
  if (flags & O_CREAT) last = flags & (O_EXCL | O_NOFOLLOW) ? Last::entry : Last::create;
  return route_write(folder, path, last,
                     [&](Place& place, Path& target) { return prepare_open(place, flags, target); });
}

Route route_create(int folder, const char* path, bool makes_folder) {
  return route_write(folder, path, Last::entry, [&](const Place& place, Path& target) {
    if (place.type()) return EEXIST;
    return place.trailing_slash && !makes_folder ? ENOENT : prepare_new(place, target);
  });
}

Route route_change(int folder, const char* path, Last last, Right right) {
  return route_write(folder, path, last, [&](Place& place, Path& target) {
    int error = place.type() ? check_right(place.shown(), right) : ENOENT;
    if (!error) error = copy_up(place, Content::keep);
    target = place.shown();
    return error;
  });
}

}  // namespace perfcast::overlay
