#include "workloads/program/binary_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace perfcast::workloads {

BinaryFile::BinaryFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (!descriptor_) fail((flags & O_ACCMODE) == O_RDONLY ? "read" : "write");
}

uint64_t BinaryFile::size() const {
  struct stat facts{};
  if (fstat(descriptor(), &facts) != 0) fail("read");
  return facts.st_size;
}

void BinaryFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor(), &bytes[done], bytes.size() - done, offset + done);
    if (count < 0) fail("read");
    if (count == 0) throw base::Error(path_ + " is cut short");
    done += count;
  }
}

void BinaryFile::write(uint64_t offset, std::span<const std::byte> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor(), &bytes[done], bytes.size() - done, offset + done);
    if (count < 0) fail("write");
    done += count;
  }
}

void BinaryFile::sync() const {
  // Some network file systems have no fsync for a folder.
  if (fsync(descriptor()) != 0 && errno != EINVAL) fail("write");
}

void BinaryFile::fail(const char* verb) const {
  const int reason = errno;
  throw base::Error(fmt::format("cannot {} {}: {}", verb, path_, std::strerror(reason)),
                    reason == ENOSPC || reason == EDQUOT ? "free some space and try again" : "");
}

uint32_t checksum(std::span<const std::byte> bytes, uint32_t before) {
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace perfcast::workloads
