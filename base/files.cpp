#include "base/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "base/error.h"

namespace perfcast::base {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

bool write_all(const fs::path& path, std::string_view bytes, bool durable) {
  const File file(std::fopen(path.c_str(), "wbe"));
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 && (!durable || fsync(fileno(file.get())) == 0);
}

Error cannot(std::string_view verb, const fs::path& path) {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  return Error(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(errno)),
               full ? "free some space and try again" : "");
}

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw cannot("read", path);
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get())) throw cannot("read", path);
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {
    if (!write_all(path, bytes, false)) throw cannot("write", path);
    return;
  }
  const fs::path target = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path) : path;
  const fs::path draft = fmt::format("{}.{:08x}.part", target.string(), std::random_device()());
  if (write_all(draft, bytes, true) && std::rename(draft.c_str(), target.c_str()) == 0) return;
  const int reason = errno;
  fs::remove(draft, ignored);
  errno = reason;
  throw cannot("write", path);
}

fs::path library_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "perfcast";
}

}  // namespace perfcast::base
