#include "instrument/runtime/overlay/place.h"

#include <linux/openat2.h>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/scope.h"
#include "instrument/runtime/overlay/scratch.h"

namespace perfcast::overlay {
namespace {

constexpr int max_symlinks = 40;  // as in Linux

// Up to the first missing name. False on kernels without openat2, too.
bool has_no_symlink(const Path& path) {
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const long descriptor = kernel::call(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how);
  if (descriptor >= 0) kernel::call(SYS_close, descriptor);
  return descriptor >= 0 || (descriptor == -ENOENT && !path.too_long());
}

class Walk {
 public:
  Walk(Place& place, Last last, Purpose purpose) : place_(place), last_(last), purpose_(purpose) {}

  void run(int folder, std::string_view path) {
    rest_ = path;
    if (!path.starts_with('/')) place_.error = folder_name(folder, spare_, place_.diverted);
    if (!place_.error) restart_at(spare_);
    while (!place_.error && !done_ && !at_end() && !rest_is_plain()) advance();
    if (!place_.error && !done_ && place_.trailing_slash && follows_last() && place_.type() &&
        place_.type() != S_IFDIR) {
      place_.error = ENOTDIR;
    }
  }

 private:
  bool at_end() const { return rest_.find_first_not_of('/') == std::string_view::npos; }

  bool follows_last() const {
    return last_ == Last::follow || last_ == (place_.trailing_slash ? Last::keep : Last::create);
  }

  // Goes back to the root, with `front` ahead of what is left to walk.
  void restart_at(Path& front) {
    if (!rest_.empty()) front.join(rest_);
    pending_ = front;
    rest_ = pending_.view();
    if (pending_.too_long()) place_.error = ENAMETOOLONG;
    place_.upper = scope().upper_root;
    place_.lower.assign("/");
    place_.upper_type = anything_changed() ? S_IFDIR : 0;
    place_.lower_type = S_IFDIR;
    place_.left_alone = false;
    shortcut_tried_ = false;
  }

  // Below a folder that the job has not touched, only a symlink or ".." can lead back to a change.
  bool rest_is_plain() {
    if (purpose_ != Purpose::read || place_.diverted || place_.upper_type || shortcut_tried_) return false;
    shortcut_tried_ = true;
    spare_ = place_.lower;
    const std::string_view whole = spare_.join(after(rest_, rest_.find_first_not_of('/'))).view();
    if (whole.find("..") != std::string_view::npos || is_within(whole, scope().scratch.view())) return false;
    // MPI reads thousands of paths in /sys, whose many symlinks never lead out of it.
    done_ = is_within(whole, "/sys") || has_no_symlink(spare_);
    if (done_) place_.lower = spare_;
    return done_;
  }

  void advance() {
    if (place_.type() != S_IFDIR) {
      place_.error = place_.type() ? ENOTDIR : ENOENT;
      return;
    }
    rest_ = after(rest_, rest_.find_first_not_of('/'));
    const std::string_view name = before(rest_, rest_.find('/'));
    rest_ = after(rest_, name.size());
    place_.trailing_slash = at_end() && !rest_.empty();
    if (at_end() && (name == "." || name == "..")) place_.trailing_dots = static_cast<int>(name.size());
    if (name == "." || name == marks_name) return;
    if (name == "..") return restart_at(spare_.assign(parent_of(place_.name())));
    enter(name);
    if (place_.error || done_) return;
    if (place_.lower_type && place_.lower.view() == scope().upper_root.view()) {
      // The job learnt a scratch path, say from $ORIGIN. It stands for the job's own name.
      place_.diverted = true;
      return restart_at(spare_.assign("/"));
    }
    if (place_.type() == S_IFLNK && (!at_end() || follows_last())) follow_symlink();
  }

  mode_t type_of(const Path& path) {
    struct stat status;
    const int error = path.too_long() ? ENAMETOOLONG : kernel::status(path, status);
    if (error && error != ENOENT) place_.error = error;
    return error ? 0 : status.st_mode & S_IFMT;
  }

  // The entry is read before its mark, and a removal writes them in the other order, so a reader never
  // glimpses the real file under a copy that is being removed.
  void enter(std::string_view name) {
    bool has_lower = place_.lower_type != 0;
    if (place_.upper.join(name).too_long()) place_.error = ENAMETOOLONG;
    place_.lower.join(name);
    if (place_.upper_type) {
      place_.upper_type = type_of(place_.upper);
      if (!kernel::read_link(mark_path(place_.upper), spare_)) {
        place_.diverted = true;
        place_.lower = spare_;
        has_lower = spare_.view() != removed_mark;
      }
    }
    if (!place_.error && !at_end() && rest_is_plain()) return;
    place_.lower_type = has_lower ? type_of(place_.lower) : 0;
    place_.left_alone = has_lower && !place_.upper_type &&
                        is_left_alone(place_.lower.view(), place_.lower_type, place_.left_alone);
    if (place_.upper_type == S_IFDIR && place_.lower_type != S_IFDIR) place_.lower_type = 0;
    if (place_.upper_type && place_.lower_type != S_IFDIR) place_.diverted = true;
  }

  void follow_symlink() {
    const Path& link = place_.upper_type ? place_.upper : place_.lower;
    place_.error = ++symlinks_ > max_symlinks ? ELOOP : kernel::read_link(link, spare_);
    if (place_.error) return;
    if (is_within(link.view(), "/proc")) {
      if (only_kernel_can_follow(link, spare_.view())) {
        done_ = true;
        if (!at_end()) place_.error = ENOENT;
        return;
      }
      if (spare_.view().starts_with('/') && to_job_name(spare_)) place_.diverted = true;
    }
    if (!spare_.view().starts_with('/')) {
      spare_ = place_.lower.assign(parent_of(place_.name())).join(spare_.view());
    }
    restart_at(spare_);
  }

  // Links in /proc lead to pipes and nameless files too. A descriptor that is open for writing, such as
  // /dev/stdout, is either in the scratch folder or was given to the job to write to.
  bool only_kernel_can_follow(const Path& link, std::string_view target) const {
    if (target.ends_with(" (deleted)")) return true;
    if (!target.starts_with('/')) return target.find(':') != std::string_view::npos;
    if (!at_end() || last_name(parent_of(link.view())) != "fd") return false;
    struct stat status;
    return purpose_ == Purpose::read || (!kernel::status(link, status) && (status.st_mode & S_IWUSR));
  }

  Place& place_;
  Last last_;
  Purpose purpose_;
  Path pending_;
  Path spare_;
  std::string_view rest_;  // the end of pending_
  int symlinks_ = 0;
  bool shortcut_tried_ = false;
  bool done_ = false;
};

}  // namespace

std::string_view Place::name() const {
  const std::string_view path = after(upper.view(), scope().upper_root.view().size());
  return path.empty() ? "/" : path;
}

// A real folder stays itself when entries change, so that its device and inode numbers hold.
Path Place::shown() const {
  if (!upper_type) return lower;
  if (upper_type != S_IFDIR || !lower_type) return upper;
  Path path = stand_in_path(upper);
  if (!kernel::type_of(path)) path = lower;
  return path;
}

int folder_name(int folder, Path& name, bool& diverted) {
  if (folder == AT_FDCWD) {
    const long length = name.fill([](char* text, size_t size) {
      const long with_null = kernel::call(SYS_getcwd, text, size);
      return with_null > 0 ? with_null - 1 : with_null;
    });
    if (length < 0) return length == -ERANGE ? ENAMETOOLONG : static_cast<int>(-length);
  } else if (const int error = kernel::read_link(descriptor_path(folder), name)) {
    return error == ENOENT ? EBADF : error;
  }
  if (!name.view().starts_with('/')) return ENOTDIR;
  if (to_job_name(name)) diverted = true;
  return name.too_long() ? ENAMETOOLONG : 0;
}

Place locate(int folder, const char* path, Last last, Purpose purpose) {
  Place place;
  if (!path || !*path) {
    place.error = path ? ENOENT : EFAULT;
  } else {
    Walk(place, last, purpose).run(folder, path);
  }
  return place;
}

}  // namespace perfcast::overlay
