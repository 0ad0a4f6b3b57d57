// scandir, glob and nftw, on top of the merged folder streams: libc's own would read the real folders.
#include <ftw.h>
#include <glob.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/listing.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

using Filter = int (*)(const dirent*);
using Order = int (*)(const dirent**, const dirent**);
using Stream = std::unique_ptr<DIR, decltype([](DIR* stream) { closedir(stream); })>;

bool append_copy(const dirent& entry, dirent**& list, int& count) {
  void* grown = std::realloc(static_cast<void*>(list), (count + 1) * sizeof(dirent*));
  if (!grown) return false;
  list = static_cast<dirent**>(grown);
  list[count] = static_cast<dirent*>(std::malloc(entry.d_reclen));
  if (!list[count]) return false;
  std::memcpy(list[count++], &entry, entry.d_reclen);
  return true;
}

// `visit(path, status, kind, position)` and `flags` are as for nftw.
template <class Visit>
class TreeWalk {
 public:
  TreeWalk(int flags, Visit visit) : flags_(flags), visit_(visit) {}

  int run(std::string_view root) {
    while (root.size() > 1 && root.ends_with('/')) root.remove_suffix(1);
    path_.assign(root);
    if (start_.error()) return libc_result(start_.error());
    const int result = walk(nullptr, 0);
    if (flags_ & FTW_CHDIR) kernel::call(SYS_fchdir, start_.descriptor());
    return skips(result, FTW_SKIP_SUBTREE) || skips(result, FTW_SKIP_SIBLINGS) ? 0 : result;
  }

 private:
  struct Ancestor {
    const struct stat& status;
    const Ancestor* parent;
  };

  bool skips(int result, int action) const { return (flags_ & FTW_ACTIONRETVAL) && result == action; }

  int report(const struct stat& status, int kind, int level) {
    FTW position{static_cast<int>(path_.view().size() - last_name(path_.view()).size()), level};
    if (flags_ & FTW_CHDIR) {
      kernel::call(SYS_fchdir, start_.descriptor());
      if (position.base > 0 && chdir(Path(before(path_.view(), position.base)).c_str()) < 0) return -1;
    }
    return visit_(path_.c_str(), &status, kind, &position);
  }

  int walk(const Ancestor* parent, int level) {
    if (path_.too_long()) return libc_result(ENAMETOOLONG);
    struct stat status{};
    if (fstatat(start_.descriptor(), path_.c_str(), &status, flags_ & FTW_PHYS ? AT_SYMLINK_NOFOLLOW : 0) <
        0) {
      if (fstatat(start_.descriptor(), path_.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
        return report(status, FTW_SLN, level);
      }
      return parent ? report(status, FTW_NS, level) : -1;
    }
    if ((flags_ & FTW_MOUNT) && parent && status.st_dev != parent->status.st_dev) return 0;
    if (!S_ISDIR(status.st_mode)) return report(status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, level);
    for (const Ancestor* above = parent; above; above = above->parent) {
      if (above->status.st_dev == status.st_dev && above->status.st_ino == status.st_ino) return 0;
    }
    return walk_folder({status, parent}, level);
  }

  int walk_folder(const Ancestor& folder, int level) {
    const int descriptor = openat(start_.descriptor(), path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const Stream stream(descriptor < 0 ? nullptr : fdopendir(descriptor));
    if (!stream) return report(folder.status, FTW_DNR, level);
    int result = flags_ & FTW_DEPTH ? 0 : report(folder.status, FTW_D, level);
    if (result) return result;
    const size_t length = path_.view().size();
    for (const dirent* entry; !result && (entry = readdir(stream.get()));) {
      if (is_dot_or_dots(entry->d_name)) continue;
      path_.join(entry->d_name);
      result = walk(&folder, level + 1);
      if (skips(result, FTW_SKIP_SUBTREE)) result = 0;
      path_.assign(before(path_.view(), length));
    }
    if (result && !skips(result, FTW_SKIP_SIBLINGS)) return result;
    return flags_ & FTW_DEPTH ? report(folder.status, FTW_DP, level) : 0;
  }

  int flags_;
  Visit visit_;
  Path path_;
  kernel::File start_{".", O_PATH};
};

}  // namespace

INTERPOSE int scandirat(int folder, const char* path, dirent*** result, Filter keep, Order order) {
  if (!scope().active) return NEXT(scandirat)(folder, path, result, keep, order);
  const int descriptor = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const Stream stream(descriptor < 0 ? nullptr : fdopendir(descriptor));
  if (!stream) return -1;
  dirent** list = nullptr;
  int count = 0;
  while (const dirent* entry = readdir(stream.get())) {
    if ((keep && !keep(entry)) || append_copy(*entry, list, count)) continue;
    std::for_each_n(list, count, std::free);
    std::free(static_cast<void*>(list));
    return libc_result(ENOMEM);
  }
  if (order) {
    std::sort(list, list + count,
              [&](const dirent* one, const dirent* other) { return order(&one, &other) < 0; });
  }
  *result = list;
  return count;
}

INTERPOSE int scandir(const char* path, dirent*** result, Filter keep, Order order) {
  return scandirat(AT_FDCWD, path, result, keep, order);
}

INTERPOSE int glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* result) {
  if (!scope().active || (flags & GLOB_ALTDIRFUNC)) return NEXT(glob)(pattern, flags, on_error, result);
  result->gl_opendir = [](const char* path) -> void* { return opendir(path); };
  result->gl_readdir = [](void* stream) { return readdir(static_cast<DIR*>(stream)); };
  result->gl_closedir = [](void* stream) { closedir(static_cast<DIR*>(stream)); };
  result->gl_stat = stat;
  result->gl_lstat = lstat;
  return NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, result);
}

INTERPOSE int nftw(const char* root, __nftw_func_t visit, int descriptors, int flags) {
  return scope().active ? TreeWalk(flags, visit).run(root) : NEXT(nftw)(root, visit, descriptors, flags);
}

INTERPOSE int ftw(const char* root, __ftw_func_t visit, int descriptors) {
  if (!scope().active) return NEXT(ftw)(root, visit, descriptors);
  const auto without_position = [&](const char* path, const struct stat* status, int kind, FTW*) {
    return visit(path, status, kind == FTW_SLN ? FTW_NS : kind);
  };
  return TreeWalk(0, without_position).run(root);
}

INTERPOSE_ALIAS(scandir64, scandir);
INTERPOSE_ALIAS(scandirat64, scandirat);
INTERPOSE_ALIAS(glob64, glob);
INTERPOSE_ALIAS(nftw64, nftw);
INTERPOSE_ALIAS(ftw64, ftw);
