#include "instrument/runtime/overlay/copy_up.h"

#include <algorithm>
#include <ctime>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/scratch.h"

namespace perfcast::overlay {
namespace {

// Small enough that waiting ranks see the copy grow, and that signals are not held up.
constexpr off_t chunk_bytes = 8 << 20;
constexpr timespec poll_interval{.tv_nsec = 2'000'000};
// About five seconds without growth: the copying rank was killed, or is the thread that we interrupted.
constexpr int max_idle_polls = 2500;

// Holes stay holes.
int copy_content(const Path& from, const kernel::File& to, off_t size) {
  const kernel::File source(from.c_str(), O_RDONLY);
  if (source.error()) return source.error();
  for (off_t offset = 0; offset < size;) {
    const long data = kernel::call(SYS_lseek, source.descriptor(), offset, SEEK_DATA);
    if (data == -ENXIO) break;
    offset = std::max(offset, data);
    const long hole = kernel::call(SYS_lseek, source.descriptor(), offset, SEEK_HOLE);
    const off_t bytes = std::min(chunk_bytes, (hole > offset ? hole : size) - offset);
    kernel::call(SYS_lseek, to.descriptor(), offset, SEEK_SET);
    const long sent = kernel::call(SYS_sendfile, to.descriptor(), source.descriptor(), &offset, bytes);
    if (sent == 0) break;
    if (sent < 0 && sent != -EINTR) return static_cast<int>(-sent);
  }
  return kernel::attempt(SYS_ftruncate, to.descriptor(), size);
}

int copy_attributes(const struct stat& status, const Path& to) {
  // Only root can give a file away; anyone else's twin is their own.
  kernel::call(SYS_fchownat, AT_FDCWD, to.c_str(), status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW);
  if (!S_ISLNK(status.st_mode)) {
    if (const int error = kernel::attempt(SYS_fchmodat, AT_FDCWD, to.c_str(), status.st_mode & ALLPERMS)) {
      return error;
    }
  }
  const std::array times{status.st_atim, status.st_mtim};
  return kernel::attempt(SYS_utimensat, AT_FDCWD, to.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

// EEXIST when `draft` is taken.
int make_draft(const Place& place, const struct stat& status, Content content, const Path& draft) {
  if (S_ISLNK(status.st_mode)) {
    Path target;
    const int error = kernel::read_link(place.lower, target);
    return error ? error : kernel::make_symlink(target.c_str(), draft);
  }
  if (!S_ISREG(status.st_mode)) {
    return kernel::attempt(SYS_mknodat, AT_FDCWD, draft.c_str(), status.st_mode, status.st_rdev);
  }
  const kernel::File file(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (file.error()) return file.error();
  if (content == Content::drop || kernel::type_of(place.upper)) return 0;
  return copy_content(place.lower, file, status.st_size);
}

// link() publishes the whole twin or finds that another rank was first. EEXIST when `draft` is taken.
int publish_through(const Path& draft, const Place& place, const struct stat& status, Content content) {
  int error = make_draft(place, status, content, draft);
  if (error == EEXIST) return error;
  if (!error) error = copy_attributes(status, draft);
  if (!error) error = kernel::attempt(SYS_linkat, AT_FDCWD, draft.c_str(), AT_FDCWD, place.upper.c_str(), 0);
  kernel::unlink(draft);
  return error == EEXIST ? 0 : error;
}

void wait_while_growing(const Path& draft) {
  struct stat status;
  off_t size = 0;
  for (int idle = 0; idle < max_idle_polls && !kernel::status(draft, status); ++idle) {
    if (status.st_size != size) idle = 0;
    size = status.st_size;
    kernel::call(SYS_nanosleep, &poll_interval, nullptr);
  }
}

// Ranks first try a draft named after the inode, so that a thousand of them make one copy between them.
int copy_file(const Place& place, const struct stat& status, Content content) {
  Path draft;
  if (const int error = make_scratch_folders(parent_of(place.upper.view()))) return error;
  if (const int error = unique_work_path(draft)) return error;
  if (content == Content::keep) {
    draft.assign(parent_of(draft.view())).append("/").append_number(status.st_ino);
    if (const int error = publish_through(draft, place, status, content); error != EEXIST) return error;
    wait_while_growing(draft);
    if (kernel::type_of(place.upper)) return 0;
    if (const int error = unique_work_path(draft)) return error;
  }
  return publish_through(draft, place, status, content);
}

int make_stand_in(const Place& place, const struct stat& status) {
  const Path stand_in = stand_in_path(place.upper);
  if (const int error = make_scratch_folders(parent_of(stand_in.view()))) return error;
  const int error = kernel::make_folder(stand_in);
  if (error) return error == EEXIST ? 0 : error;
  return copy_attributes(status, stand_in);
}

}  // namespace

int copy_up(Place& place, Content content) {
  if (!place.lower_type || (place.upper_type && place.upper_type != S_IFDIR)) return 0;
  struct stat status;
  int error = kernel::status(place.lower, status);
  if (!error)
    error = S_ISDIR(status.st_mode) ? make_stand_in(place, status) : copy_file(place, status, content);
  if (!error) place.upper_type = place.lower_type;
  return error;
}

}  // namespace perfcast::overlay
