// libc's functions that only look at a path, or report one.
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <climits>
#include <cstdlib>

#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"
#include "instrument/runtime/overlay/scratch.h"

using namespace perfcast::overlay;

namespace {

Route followed(const char* path) { return route_read(AT_FDCWD, path); }
Route unfollowed(const char* path) { return route_read(AT_FDCWD, path, Last::keep); }

// Copies into the caller's buffer, or without one into a new buffer of at least `size` bytes.
char* hand_over(std::string_view text, char* buffer, size_t size) {
  if (!buffer) {
    size = std::max(size, text.size() + 1);
    buffer = static_cast<char*>(std::malloc(size));
    if (!buffer) return nullptr;
  }
  if (text.size() >= size) {
    errno = ERANGE;
    return nullptr;
  }
  *std::ranges::copy(text, buffer).out = '\0';
  return buffer;
}

// Python rereads a folder of modules when its time changes. A link count of 1 tells tree walkers not to
// infer the number of subfolders from it.
void show_changed_entries(const timespec& time, struct stat& status) {
  status.st_mtim = time;
  status.st_nlink = 1;
}

void show_changed_entries(const timespec& time, struct statx& status) {
  status.stx_mtime = {time.tv_sec, static_cast<uint32_t>(time.tv_nsec)};
  status.stx_nlink = 1;
}

template <class Status, class Call>
int get_status(int folder, const char* path, int flags, Status* status, Call call) {
  const Route route = route_read(folder, path, last_from(flags));
  const int result = route.call(call);
  if (result == 0 && route.entries_changed.tv_sec) show_changed_entries(route.entries_changed, *status);
  return result;
}

}  // namespace

INTERPOSE int fstatat(int folder, const char* path, struct stat* status, int flags) {
  return get_status(folder, path, flags, status,
                    [&](const char* routed) { return NEXT(fstatat)(folder, routed, status, flags); });
}

INTERPOSE int stat(const char* path, struct stat* status) { return fstatat(AT_FDCWD, path, status, 0); }
INTERPOSE int lstat(const char* path, struct stat* status) {
  return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

INTERPOSE int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
  return get_status(folder, path, flags, status,
                    [&](const char* routed) { return NEXT(statx)(folder, routed, flags, mask, status); });
}

// Programs built against glibc before 2.33 call these three.
INTERPOSE int __fxstatat(int /*version*/, int folder, const char* path, struct stat* status, int flags) {
  return get_status(folder, path, flags, status, [&](const char* routed) {
    return libc_result(kernel::attempt(SYS_newfstatat, folder, routed, status, flags));
  });
}

INTERPOSE int __xstat(int version, const char* path, struct stat* status) {
  return __fxstatat(version, AT_FDCWD, path, status, 0);
}

INTERPOSE int __lxstat(int version, const char* path, struct stat* status) {
  return __fxstatat(version, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

INTERPOSE int statfs(const char* path, struct statfs* status) {
  return followed(path).call(NEXT(statfs), status);
}

INTERPOSE int statvfs(const char* path, struct statvfs* status) {
  return followed(path).call(NEXT(statvfs), status);
}

INTERPOSE long pathconf(const char* path, int name) { return followed(path).call(NEXT(pathconf), name); }
INTERPOSE int access(const char* path, int mode) { return followed(path).call(NEXT(access), mode); }
INTERPOSE int euidaccess(const char* path, int mode) { return followed(path).call(NEXT(euidaccess), mode); }

INTERPOSE int faccessat(int folder, const char* path, int mode, int flags) {
  return route_read(folder, path, last_from(flags)).call_at(NEXT(faccessat), folder, mode, flags);
}

INTERPOSE ssize_t getxattr(const char* path, const char* name, void* value, size_t size) {
  return followed(path).call(NEXT(getxattr), name, value, size);
}

INTERPOSE ssize_t lgetxattr(const char* path, const char* name, void* value, size_t size) {
  return unfollowed(path).call(NEXT(lgetxattr), name, value, size);
}

INTERPOSE ssize_t listxattr(const char* path, char* names, size_t size) {
  return followed(path).call(NEXT(listxattr), names, size);
}

INTERPOSE ssize_t llistxattr(const char* path, char* names, size_t size) {
  return unfollowed(path).call(NEXT(llistxattr), names, size);
}

INTERPOSE int inotify_add_watch(int watcher, const char* path, uint32_t mask) {
  return followed(path).call_at(NEXT(inotify_add_watch), watcher, mask);
}

INTERPOSE ssize_t readlinkat(int folder, const char* path, char* buffer, size_t size) {
  const ssize_t length = route_read(folder, path, Last::keep).call_at(NEXT(readlinkat), folder, buffer, size);
  if (!scope().active || length <= 0 || !is_within(path, "/proc")) return length;
  Path target({buffer, static_cast<size_t>(length)});
  if (!to_job_name(target)) return length;
  return std::ranges::copy(before(target.view(), size), buffer).out - buffer;
}

INTERPOSE ssize_t readlink(const char* path, char* buffer, size_t size) {
  return readlinkat(AT_FDCWD, path, buffer, size);
}

INTERPOSE char* realpath(const char* path, char* buffer) {
  if (!followed(path).diverted) {
    // Before glibc 2.36, dlsym finds an old realpath that needs a buffer.
    return buffer ? NEXT(realpath)(path, buffer) : NEXT(canonicalize_file_name)(path);
  }
  const Place place = locate(AT_FDCWD, path, Last::follow);
  if (!place.error && place.type()) return hand_over(place.name(), buffer, buffer ? PATH_MAX : 0);
  errno = place.error ? place.error : ENOENT;
  return nullptr;
}

INTERPOSE char* canonicalize_file_name(const char* path) { return realpath(path, nullptr); }

INTERPOSE int chdir(const char* path) { return followed(path).call(NEXT(chdir)); }

INTERPOSE char* getcwd(char* buffer, size_t size) {
  Path name;
  bool diverted = false;
  if (!scope().active || folder_name(AT_FDCWD, name, diverted) || !diverted)
    return NEXT(getcwd)(buffer, size);
  return hand_over(name.view(), buffer, size);
}

INTERPOSE char* get_current_dir_name() {
  return followed(".").diverted ? getcwd(nullptr, 0) : NEXT(get_current_dir_name)();
}

// The fortified forms. Each lets libc report a buffer that is too small.
INTERPOSE ssize_t __readlinkat_chk(int folder, const char* path, char* buffer, size_t size, size_t room) {
  return size > room ? NEXT(__readlinkat_chk)(folder, path, buffer, size, room)
                     : readlinkat(folder, path, buffer, size);
}

INTERPOSE ssize_t __readlink_chk(const char* path, char* buffer, size_t size, size_t room) {
  return __readlinkat_chk(AT_FDCWD, path, buffer, size, room);
}

INTERPOSE char* __realpath_chk(const char* path, char* buffer, size_t room) {
  return room < PATH_MAX ? NEXT(__realpath_chk)(path, buffer, room) : realpath(path, buffer);
}

INTERPOSE char* __getcwd_chk(char* buffer, size_t size, size_t room) {
  return size > room ? NEXT(__getcwd_chk)(buffer, size, room) : getcwd(buffer, size);
}

INTERPOSE_ALIAS(stat64, stat);
INTERPOSE_ALIAS(lstat64, lstat);
INTERPOSE_ALIAS(fstatat64, fstatat);
INTERPOSE_ALIAS(__fxstatat64, __fxstatat);
INTERPOSE_ALIAS(__xstat64, __xstat);
INTERPOSE_ALIAS(__lxstat64, __lxstat);
INTERPOSE_ALIAS(statfs64, statfs);
INTERPOSE_ALIAS(statvfs64, statvfs);
INTERPOSE_ALIAS(eaccess, euidaccess);
