#include "instrument/guard/files/copy_up.h"

namespace perfcast::guard {
namespace {

constexpr double draft_poll_seconds = 0.002;
// A draft that does not grow for this long belongs to a guard that was killed.
constexpr double longest_stall_seconds = 5;

// link() publishes the whole copy, or finds that another guard was first. Returns false if `draft` is taken.
bool publish_through(const View& view, const std::string& draft, const ResolvedPath& place,
                     const std::string& target, Content content) {
  if (type_of(target)) return true;
  if (!copy_entry(place.lower, draft, content, view.progress)) return false;
  const int error = link(draft.c_str(), target.c_str()) == 0 ? 0 : errno;
  unlink(draft.c_str());
  if (error && error != EEXIST) throw Errno{error};
  return true;
}

void wait_while_growing(const View& view, const std::string& draft) {
  struct stat status{};
  off_t size = -1;
  for (double grown = seconds_since_1970();
       lstat(draft.c_str(), &status) == 0 && seconds_since_1970() < grown + longest_stall_seconds;) {
    if (std::exchange(size, status.st_size) != status.st_size) grown = seconds_since_1970();
    sleep_for(draft_poll_seconds);
    if (view.progress) view.progress();
  }
}

// Guards first try a draft named after the inode, so that a thousand ranks make one copy between them.
void publish(const View& view, const ResolvedPath& place, ino_t inode, const std::string& target,
             Content content) {
  const UpperLayer& layer = place.layer();
  layer.make_folders(parent_of(target));
  if (content == Content::keep) {
    const std::string draft = layer.work_path(std::to_string(inode));
    if (publish_through(view, draft, place, target, content)) return;
    wait_while_growing(view, draft);
  }
  publish_through(view, layer.unique_work_path(), place, target, content);
}

void make_stand_in(const ResolvedPath& place) {
  const std::string stand_in = stand_in_path(place.upper());
  const std::string marks = parent_of(stand_in);
  const std::array entries_changed{timespec{.tv_nsec = UTIME_OMIT},
                                   status_of(place.has_marks ? marks : place.lower).st_mtim};
  place.layer().make_folders(marks);
  if (copy_entry(place.lower, stand_in, Content::drop, {}))
    utimensat(AT_FDCWD, stand_in.c_str(), entries_changed.data(), 0);
}

}  // namespace

void copy_up(const View& view, ResolvedPath& place, Content content) {
  if (!place.lower_type || (place.upper_type && place.upper_type != S_IFDIR)) return;
  const struct stat real = status_of(place.lower);
  if (S_ISDIR(real.st_mode)) {
    make_stand_in(place);
    place.has_marks = true;
  } else if (S_ISREG(real.st_mode) && real.st_nlink > 1) {
    const std::string twin = place.layer().twin_path(real);
    publish(view, place, real.st_ino, twin, content);
    place.layer().make_folders(parent_of(place.upper()));
    if (link(twin.c_str(), place.upper().c_str()) != 0 && errno != EEXIST) throw Errno{errno};
  } else {
    publish(view, place, real.st_ino, place.upper(), content);
  }
  place.upper_type = place.lower_type;
  if (S_ISREG(real.st_mode) && view.on_copy) view.on_copy(place.lower, place.upper());
}

}  // namespace perfcast::guard
