// libc's functions that set a file's mode, owner, times and extended attributes.
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

Route owned(const char* path, Last last = Last::follow) {
  return route_change(AT_FDCWD, path, last, Right::owner);
}

Route writable(const char* path, Last last = Last::follow) {
  return route_change(AT_FDCWD, path, last, Right::owner_or_writer);
}

// Any writer may set the times to now.
Right right_to_set(const void* times) { return times ? Right::owner : Right::owner_or_writer; }

// A descriptor that is open only for reading may be the real file's, and still allows these calls. They then
// go to its twin by name.
template <class ByDescriptor, class ByName, class... Arguments>
int change_open_file(int descriptor, ByDescriptor by_descriptor, ByName by_name, Arguments... arguments) {
  const Path link = descriptor_path(descriptor);
  Path file;
  if (!scope().active || kernel::call(SYS_fcntl, descriptor, F_GETFD) < 0 ||
      (!kernel::read_link(link, file) && is_within(file.view(), scope().scratch.view()))) {
    return by_descriptor(descriptor, arguments...);
  }
  const int result = by_name(link.c_str(), arguments...);
  return result < 0 && errno == ENOENT ? 0 : result;  // The job has removed the file since it opened it.
}

bool means_descriptor(const char* path, int flags) {
  return scope().active && (flags & AT_EMPTY_PATH) && !*path;
}

Path own_path(int folder) { return folder == AT_FDCWD ? Path(".") : descriptor_path(folder); }

}  // namespace

INTERPOSE int chmod(const char* path, mode_t mode) { return owned(path).call(NEXT(chmod), mode); }
INTERPOSE int lchmod(const char* path, mode_t mode) {
  return owned(path, Last::keep).call(NEXT(lchmod), mode);
}
INTERPOSE int fchmod(int descriptor, mode_t mode) {
  return change_open_file(descriptor, NEXT(fchmod), chmod, mode);
}

INTERPOSE int fchmodat(int folder, const char* path, mode_t mode, int flags) {
  if (means_descriptor(path, flags)) return chmod(own_path(folder).c_str(), mode);
  return route_change(folder, path, last_from(flags), Right::owner)
      .call_at(NEXT(fchmodat), folder, mode, flags);
}

INTERPOSE int chown(const char* path, uid_t user, gid_t group) {
  return owned(path).call(NEXT(chown), user, group);
}

INTERPOSE int lchown(const char* path, uid_t user, gid_t group) {
  return owned(path, Last::keep).call(NEXT(lchown), user, group);
}

INTERPOSE int fchown(int descriptor, uid_t user, gid_t group) {
  return change_open_file(descriptor, NEXT(fchown), chown, user, group);
}

INTERPOSE int fchownat(int folder, const char* path, uid_t user, gid_t group, int flags) {
  if (means_descriptor(path, flags)) return chown(own_path(folder).c_str(), user, group);
  return route_change(folder, path, last_from(flags), Right::owner)
      .call_at(NEXT(fchownat), folder, user, group, flags);
}

INTERPOSE int utime(const char* path, const utimbuf* times) {
  return route_change(AT_FDCWD, path, Last::follow, right_to_set(times)).call(NEXT(utime), times);
}

INTERPOSE int utimes(const char* path, const timeval times[2]) {
  return route_change(AT_FDCWD, path, Last::follow, right_to_set(times)).call(NEXT(utimes), times);
}

INTERPOSE int lutimes(const char* path, const timeval times[2]) {
  return route_change(AT_FDCWD, path, Last::keep, right_to_set(times)).call(NEXT(lutimes), times);
}

INTERPOSE int futimes(int descriptor, const timeval times[2]) {
  return change_open_file(descriptor, NEXT(futimes), utimes, times);
}

INTERPOSE int futimesat(int folder, const char* path, const timeval times[2]) {
  if (!path) return futimes(folder, times);
  return route_change(folder, path, Last::follow, right_to_set(times))
      .call_at(NEXT(futimesat), folder, times);
}

INTERPOSE int utimensat(int folder, const char* path, const timespec times[2], int flags) {
  if (means_descriptor(path, flags)) return utimensat(AT_FDCWD, own_path(folder).c_str(), times, 0);
  return route_change(folder, path, last_from(flags), right_to_set(times))
      .call_at(NEXT(utimensat), folder, times, flags);
}

INTERPOSE int futimens(int descriptor, const timespec times[2]) {
  const auto by_name = [](const char* path, const timespec* both) {
    return utimensat(AT_FDCWD, path, both, 0);
  };
  return change_open_file(descriptor, NEXT(futimens), by_name, times);
}

INTERPOSE int setxattr(const char* path, const char* name, const void* value, size_t size, int flags) {
  return writable(path).call(NEXT(setxattr), name, value, size, flags);
}

INTERPOSE int lsetxattr(const char* path, const char* name, const void* value, size_t size, int flags) {
  return writable(path, Last::keep).call(NEXT(lsetxattr), name, value, size, flags);
}

INTERPOSE int fsetxattr(int descriptor, const char* name, const void* value, size_t size, int flags) {
  return change_open_file(descriptor, NEXT(fsetxattr), setxattr, name, value, size, flags);
}

INTERPOSE int removexattr(const char* path, const char* name) {
  return writable(path).call(NEXT(removexattr), name);
}

INTERPOSE int lremovexattr(const char* path, const char* name) {
  return writable(path, Last::keep).call(NEXT(lremovexattr), name);
}

INTERPOSE int fremovexattr(int descriptor, const char* name) {
  return change_open_file(descriptor, NEXT(fremovexattr), removexattr, name);
}
