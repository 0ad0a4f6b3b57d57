#include "instrument/guard/system.h"

#include <dirent.h>
#include <sys/utsname.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <ctime>

namespace perfcast::guard {

long check(long result) {
  if (result < 0) throw Errno{errno};
  return result;
}

File::~File() {
  const int kept = errno;
  if (is_open()) close(descriptor_);
  errno = kept;
}

std::string File::read(size_t most_bytes) const {
  std::string bytes;
  std::array<char, 4096> buffer;
  while (bytes.size() < most_bytes) {
    const ssize_t count =
        ::read(descriptor_, buffer.data(), std::min(buffer.size(), most_bytes - bytes.size()));
    if (count <= 0) break;
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

bool File::write(std::string_view bytes) const {
  return ::write(descriptor_, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
}

std::string content_of(const std::string& path) {
  constexpr size_t most_bytes = 64 << 20;
  return File(path, O_RDONLY).read(most_bytes);
}

std::optional<std::string> link_target(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = readlink(path.c_str(), buffer.data(), buffer.size());
  return length < 0 ? std::nullopt : std::optional(std::string(buffer.data(), length));
}

// Asking for the type alone spares Lustre a visit to each server that holds a part of the file.
mode_t type_of(const std::string& path) {
  struct statx status;
  return statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) == 0
             ? status.stx_mode & S_IFMT
             : 0;
}

struct stat status_of(const std::string& path) {
  struct stat status;
  check(lstat(path.c_str(), &status));
  return status;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  DIR* stream = opendir(folder.c_str());
  if (!stream) return names;
  while (const dirent* entry = readdir(stream)) {
    if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
  }
  closedir(stream);
  return names;
}

namespace {

// By descriptor, as a job that renames folders can nest them deeper than a path may be.
void remove_entry(int folder, const std::string& name) {
  if (unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT) return;
  const File inner(openat(folder, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!inner.is_open()) return;
  const std::string path = "/proc/self/fd/" + std::to_string(inner.descriptor());
  chmod(path.c_str(), S_IRWXU);
  for (const std::string& entry : names_in(path)) remove_entry(inner.descriptor(), entry);
  unlinkat(folder, name.c_str(), AT_REMOVEDIR);
}

}  // namespace

void remove_tree(const std::string& path) { remove_entry(AT_FDCWD, path); }

std::string join(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + name.size() + 1);
  return std::move(path.append(folder).append(folder.ends_with('/') ? "" : "/").append(name));
}

std::string parent_of(std::string_view path) {
  return std::string(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
}

std::string last_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string& part = parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Every node runs the same build, so they agree on it.
std::string hash_of(std::string_view text) { return std::to_string(std::hash<std::string_view>()(text)); }

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

const std::string& host_name() {
  static const std::string name = [] {
    utsname system{};
    uname(&system);
    return std::string(system.nodename);
  }();
  return name;
}

const std::string& boot_id() {
  static const std::string id = hash_of(content_of("/proc/sys/kernel/random/boot_id"));
  return id;
}

double seconds_since_1970() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void sleep_for(double seconds) { usleep(static_cast<useconds_t>(std::lround(seconds * 1e6))); }

}  // namespace perfcast::guard
