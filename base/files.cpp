#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

#include "base/error.h"

namespace perfcast::base {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_streamed_bytes = 64 << 20;
constexpr int most_links = 40;  // as in Linux
constexpr const char* acl_attribute = "system.posix_acl_access";
constexpr std::string_view sqlite_magic{"SQLite format 3\0", 16};

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

Error cannot(std::string_view verb, const fs::path& path) {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  return Error(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(errno)),
               full ? "free some space and try again" : "");
}

BadInput above_limit(const fs::path& path, size_t most_bytes) {
  return BadInput(fmt::format("{} holds more than {} MiB, the limit", path.string(), most_bytes >> 20),
                  "check that it is the right file");
}

// As /dev/stdout is, where the shell has opened a file, perhaps to append to it.
bool is_link_to_standard_output(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent) && fs::equivalent(path, "/dev/stdout", absent);
}

bool is_database(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(sqlite_magic.size(), ' ');
  return file && read(file.get(), start.data(), start.size()) > 0 && start == sqlite_magic;
}

// A file system that knows no owners or modes refuses these calls, and has none to lose.
void copy_permissions(int draft, const fs::path& target, const struct stat& facts) {
  const bool same_group = fchown(draft, facts.st_uid, facts.st_gid) == 0 ||
                          fchown(draft, static_cast<uid_t>(-1), facts.st_gid) == 0;
  std::string acl(XATTR_SIZE_MAX, '\0');
  const ssize_t acl_size = getxattr(target.c_str(), acl_attribute, acl.data(), acl.size());
  fremovexattr(draft, acl_attribute);  // the folder's default
  const bool same_rights =
      same_group && (acl_size <= 0 || fsetxattr(draft, acl_attribute, acl.data(), acl_size, 0) == 0);
  // Else the group's bits would mean other people, who get no more than everybody has.
  const mode_t mode = facts.st_mode & ACCESSPERMS;
  fchmod(draft, same_rights ? mode : mode & (~S_IRWXG | (mode & S_IRWXO) << 3));
}

}  // namespace

std::string read_file(const fs::path& path, size_t most_bytes) try {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts{};
  if (!file || fstat(file.get(), &facts) != 0) throw cannot("read", path);
  if (!S_ISREG(facts.st_mode)) most_bytes = std::min(most_bytes, most_streamed_bytes);
  if (static_cast<size_t>(facts.st_size) > most_bytes) throw above_limit(path, most_bytes);
  std::string bytes;
  bytes.reserve(facts.st_size);
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw cannot("read", path);
    if (bytes.size() + count > most_bytes) throw above_limit(path, most_bytes);
    bytes.append(block.data(), count);
  }
  return bytes;
} catch (const std::bad_alloc&) {
  throw BadInput(path.string() + " does not fit in memory", "check that it is the right file");
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (is_link_to_standard_output(path)) {
    if (std::fflush(stdout) != 0 || !write_all(STDOUT_FILENO, bytes)) throw cannot("write", path);
    return;
  }
  if (fs::is_other(path, ignored)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), bytes)) throw cannot("write", path);
    return;
  }
  const fs::path target = fs::is_symlink(path, ignored) ? resolved(path) : path;
  const fs::path draft = fmt::format("{}.{:08x}.part", target.string(), std::random_device()());
  const Descriptor file = create_draft(draft, target);
  if (write_all(file.get(), bytes) && fsync(file.get()) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0)
    return;
  const int reason = errno;
  fs::remove(draft, ignored);
  errno = reason;
  throw cannot("write", path);
}

fs::path resolved(const fs::path& path) {
  std::error_code fault;
  fs::path place = fs::absolute(path, fault);
  for (int link = 0; link < most_links && fs::is_symlink(place, fault); ++link)
    place = place.parent_path() / fs::read_symlink(place, fault);
  const fs::path canonical = fs::weakly_canonical(place, fault);
  return fault ? place : canonical;
}

bool would_replace(const fs::path& output, const fs::path& file) {
  std::error_code absent;
  if (file.empty() || fs::is_other(output, absent)) return false;
  if (file == "-") return fs::equivalent(output, "/dev/stdin", absent);
  return fs::equivalent(output, file, absent) || resolved(output) == resolved(file);
}

void check_output(const fs::path& path) {
  const auto refuse = [&](std::string_view why) {
    throw BadInput(fmt::format("cannot write {}: {}", path.string(), why), "name another file");
  };
  std::error_code absent;
  if (fs::is_other(path, absent) || is_link_to_standard_output(path)) return;
  const fs::path target = resolved(path);
  if (fs::is_directory(target, absent) || !path.has_filename()) refuse("it is a folder");
  if (!fs::is_directory(target.parent_path(), absent)) refuse("its folder does not exist");
  if (is_database(target)) refuse("it is a database, such as a store keeps its runs in");
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) refuse(std::strerror(errno));
  if (access(target.parent_path().c_str(), W_OK | X_OK) != 0) refuse(std::strerror(errno));
}

Descriptor create_draft(const fs::path& draft, const fs::path& target) {
  struct stat facts{};
  const bool replaces = stat(target.c_str(), &facts) == 0;
  Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666));
  if (!file) throw cannot("write", target);
  if (replaces) copy_permissions(file.get(), target, facts);
  return file;
}

fs::path library_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "perfcast";
}

}  // namespace perfcast::base
