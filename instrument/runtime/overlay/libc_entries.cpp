// libc's functions that add, remove and rename a folder's entries.
#include <cstdio>

#include "instrument/runtime/overlay/entries.h"
#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

const char* real_path(const Place& place, const char* given) {
  return place.diverted ? place.lower.c_str() : given;
}

}  // namespace

INTERPOSE int mkdirat(int folder, const char* path, mode_t mode) {
  return route_create(folder, path, true).call_at(NEXT(mkdirat), folder, mode);
}

INTERPOSE int mkdir(const char* path, mode_t mode) {
  return route_create(AT_FDCWD, path, true).call(NEXT(mkdir), mode);
}

INTERPOSE int mkfifoat(int folder, const char* path, mode_t mode) {
  return route_create(folder, path).call_at(NEXT(mkfifoat), folder, mode);
}

INTERPOSE int mkfifo(const char* path, mode_t mode) { return mkfifoat(AT_FDCWD, path, mode); }

INTERPOSE int mknodat(int folder, const char* path, mode_t mode, dev_t device) {
  return route_create(folder, path).call_at(NEXT(mknodat), folder, mode, device);
}

INTERPOSE int mknod(const char* path, mode_t mode, dev_t device) {
  return mknodat(AT_FDCWD, path, mode, device);
}

// Programs built against glibc before 2.33 call these two.
INTERPOSE int __xmknodat(int /*version*/, int folder, const char* path, mode_t mode, dev_t* device) {
  return route_create(folder, path).call([&](const char* routed) {
    return libc_result(kernel::attempt(SYS_mknodat, folder, routed, mode, *device));
  });
}

INTERPOSE int __xmknod(int version, const char* path, mode_t mode, dev_t* device) {
  return __xmknodat(version, AT_FDCWD, path, mode, device);
}

INTERPOSE int symlinkat(const char* target, int folder, const char* path) {
  return route_create(folder, path).call([&](const char* routed) {
    return NEXT(symlinkat)(target, folder, routed);
  });
}

INTERPOSE int symlink(const char* target, const char* path) { return symlinkat(target, AT_FDCWD, path); }

// The new name must share its inode with the old one's twin, not with the real file.
INTERPOSE int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  if (!scope().active) return NEXT(linkat)(from_folder, from, to_folder, to, flags);
  if ((flags & AT_EMPTY_PATH) && !*from) {
    return linkat(AT_FDCWD, descriptor_path(from_folder).c_str(), to_folder, to, AT_SYMLINK_FOLLOW);
  }
  const Last last = flags & AT_SYMLINK_FOLLOW ? Last::follow : Last::keep;
  return route_change(from_folder, from, last, Right::owner_or_writer).call([&](const char* source) {
    return route_create(to_folder, to).call([&](const char* routed) {
      return NEXT(linkat)(from_folder, source, to_folder, routed, flags);
    });
  });
}

INTERPOSE int link(const char* from, const char* to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

INTERPOSE int unlinkat(int folder, const char* path, int flags) {
  if (!scope().active) return NEXT(unlinkat)(folder, path, flags);
  const Place place = locate(folder, path, Last::entry);
  if (place.error) return libc_result(place.error);
  if (place.left_alone) return NEXT(unlinkat)(folder, real_path(place, path), flags);
  return libc_result(flags & AT_REMOVEDIR ? remove_folder(place) : remove_file(place));
}

INTERPOSE int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }
INTERPOSE int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

INTERPOSE int remove(const char* path) {
  const int result = unlink(path);
  return result < 0 && errno == EISDIR ? rmdir(path) : result;
}

INTERPOSE int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  if (!scope().active) return NEXT(renameat2)(from_folder, from, to_folder, to, flags);
  const Place source = locate(from_folder, from, Last::entry);
  const Place target = locate(to_folder, to, Last::entry);
  if (source.error || target.error) return libc_result(source.error ? source.error : target.error);
  if (source.left_alone != target.left_alone) return libc_result(EXDEV);
  if (!source.left_alone) return libc_result(rename_entry(source, target, flags));
  return NEXT(renameat2)(from_folder, real_path(source, from), to_folder, real_path(target, to), flags);
}

INTERPOSE int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return renameat2(from_folder, from, to_folder, to, 0);
}

INTERPOSE int rename(const char* from, const char* to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }
