#include "instrument/guard/files/copy.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#include <array>

namespace perfcast::guard {
namespace {

constexpr off_t chunk_bytes = 8 << 20;

void copy_content(const std::string& from, const File& to, off_t size, const CopyProgress& progress) {
  const File source(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  check(source.descriptor());
  if (ioctl(to.descriptor(), FICLONE, source.descriptor()) == 0) return;
  for (off_t offset = 0; offset < size;) {
    const off_t data = lseek(source.descriptor(), offset, SEEK_DATA);
    if (data < 0 && errno == ENXIO) break;
    offset = std::max(offset, data);
    const off_t hole = lseek(source.descriptor(), offset, SEEK_HOLE);
    const off_t bytes = std::min(chunk_bytes, (hole > offset ? hole : size) - offset);
    lseek(to.descriptor(), offset, SEEK_SET);
    const ssize_t sent = sendfile(to.descriptor(), source.descriptor(), &offset, bytes);
    if (sent == 0) break;
    if (sent < 0 && errno != EINTR) throw Errno{errno};
    if (offset < size && progress) progress();
  }
  check(ftruncate(to.descriptor(), size));
}

// The others say where a file system keeps the data, or who may use them.
void copy_user_attributes(const std::string& from, const std::string& to) {
  static std::array<char, XATTR_SIZE_MAX> buffer;
  const ssize_t bytes = std::max<ssize_t>(llistxattr(from.c_str(), buffer.data(), buffer.size()), 0);
  for (const std::string& name : split(std::string_view(buffer.data(), bytes), '\0')) {
    if (!name.starts_with("user.")) continue;
    const ssize_t size = lgetxattr(from.c_str(), name.c_str(), buffer.data(), buffer.size());
    if (size >= 0) lsetxattr(to.c_str(), name.c_str(), buffer.data(), size, 0);
  }
}

void copy_attributes(const std::string& from, const struct stat& status, const std::string& to) {
  copy_user_attributes(from, to);
  // Only root can give a file away; anyone else's copy is their own.
  std::ignore = lchown(to.c_str(), status.st_uid, status.st_gid);
  if (!S_ISLNK(status.st_mode)) check(chmod(to.c_str(), status.st_mode & ALLPERMS));
  const std::array times{status.st_atim, status.st_mtim};
  check(utimensat(AT_FDCWD, to.c_str(), times.data(), AT_SYMLINK_NOFOLLOW));
}

bool make_like(const std::string& from, const struct stat& status, const std::string& to) {
  const int result = S_ISLNK(status.st_mode) ? symlink(link_target(from).value_or("").c_str(), to.c_str())
                     : S_ISDIR(status.st_mode)
                         ? mkdir(to.c_str(), S_IRWXU)
                         : mknod(to.c_str(), (status.st_mode & S_IFMT) | S_IRUSR | S_IWUSR, status.st_rdev);
  if (result != 0 && errno != EEXIST) throw Errno{errno};
  return result == 0;
}

}  // namespace

bool copy_entry(const std::string& from, const std::string& to, Content content,
                const CopyProgress& progress) {
  const struct stat status = status_of(from);
  if (!make_like(from, status, to)) return false;
  try {
    if (S_ISREG(status.st_mode) && content == Content::keep)
      copy_content(from, File(to, O_WRONLY), status.st_size, progress);
    copy_attributes(from, status, to);
  } catch (const Errno&) {
    remove_tree(to);
    throw;
  }
  return true;
}

void copy_tree(const std::string& from, const std::string& to) {
  const struct stat status = status_of(from);
  if (!S_ISDIR(status.st_mode)) {
    copy_entry(from, to, Content::keep, {});
    return;
  }
  make_like(from, status, to);
  for (const std::string& name : names_in(from)) copy_tree(join(from, name), join(to, name));
  copy_attributes(from, status, to);
}

}  // namespace perfcast::guard
