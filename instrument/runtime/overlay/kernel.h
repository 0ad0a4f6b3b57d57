// The overlay's own system calls. They bypass the functions that it replaces and leave the job's errno alone.
// Here and throughout the overlay, an `int` result is 0 or an errno value.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "instrument/runtime/overlay/path.h"

static_assert(sizeof(long) == 8, "the overlay takes each *64 function to be its plain namesake");

namespace perfcast::overlay::kernel {

// The call's result, or a negated errno.
template <class... Arguments>
long call(long number, Arguments... arguments) {
  const int saved = errno;
  long result = syscall(number, arguments...);
  if (result < 0) result = -errno;
  errno = saved;
  return result;
}

template <class... Arguments>
int attempt(long number, Arguments... arguments) {
  const long result = call(number, arguments...);
  return result < 0 ? static_cast<int>(-result) : 0;
}

inline int status(const Path& path, struct stat& result) {
  return attempt(SYS_newfstatat, AT_FDCWD, path.c_str(), &result, AT_SYMLINK_NOFOLLOW);
}

// The S_IFMT bits, or 0 where there is no such file.
inline mode_t type_of(const Path& path) {
  struct stat result;
  return status(path, result) ? 0 : result.st_mode & S_IFMT;
}

inline int read_link(const Path& link, Path& target) {
  const long length = target.fill(
      [&](char* text, size_t size) { return call(SYS_readlinkat, AT_FDCWD, link.c_str(), text, size); });
  if (length < 0) return static_cast<int>(-length);
  return target.too_long() ? ENAMETOOLONG : 0;
}

inline int access(const Path& path, int mode) { return attempt(SYS_faccessat, AT_FDCWD, path.c_str(), mode); }
inline int make_folder(const Path& path) { return attempt(SYS_mkdirat, AT_FDCWD, path.c_str(), S_IRWXU); }
inline int make_symlink(const char* target, const Path& path) {
  return attempt(SYS_symlinkat, target, AT_FDCWD, path.c_str());
}
inline int unlink(const Path& path, int flags = 0) {
  return attempt(SYS_unlinkat, AT_FDCWD, path.c_str(), flags);
}
inline int rename(const Path& from, const Path& to, unsigned flags = 0) {
  return attempt(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags);
}

class File {
 public:
  File(const char* path, int flags, mode_t mode = 0)
      : descriptor_(call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode)) {}
  ~File() {
    if (descriptor_ >= 0) call(SYS_close, descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int error() const { return descriptor_ < 0 ? static_cast<int>(-descriptor_) : 0; }
  int descriptor() const { return static_cast<int>(descriptor_); }

  void keep_open() { descriptor_ = -EBADF; }

  // The bytes that could be read.
  std::string_view read(void* buffer, size_t size, off_t offset) const {
    const long length = call(SYS_pread64, descriptor_, buffer, size, offset);
    return {static_cast<const char*>(buffer), length < 0 ? 0 : static_cast<size_t>(length)};
  }

 private:
  long descriptor_;
};

}  // namespace perfcast::overlay::kernel
