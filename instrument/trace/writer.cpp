#include "instrument/trace/writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace perfcast::trace {

void Writer::start(const char* folder, int rank, uint64_t started_ns) {
  utsname host{};
  uname(&host);
  const int length = std::snprintf(path_, sizeof path_, "%s/%d.%s.%d.%" PRIx64 "%s", folder, rank,
                                   host.nodename, getpid(), started_ns, extension);
  failed_ = length < 0 || static_cast<size_t>(length) >= sizeof path_;
  size_ = offset_ = 0;
  append(magic, sizeof magic);
  append(&version, sizeof version);
}

void Writer::append(const void* bytes, size_t size) {
  if (failed_) return;
  if (size_ + size > capacity_) {
    const size_t capacity = 2 * (size_ + size) + (size_t{1} << 16);
    void* grown = bytes_
                      ? mremap(bytes_, capacity_, capacity, MREMAP_MAYMOVE)
                      : mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    failed_ = grown == MAP_FAILED;
    if (failed_) return;
    bytes_ = static_cast<char*>(grown);
    capacity_ = capacity;
  }
  std::memcpy(bytes_ + size_, bytes, size);
  size_ += size;
}

void Writer::begin(Record type) {
  record_ = size_;
  const uint32_t header[2] = {};
  append(header, sizeof header);
  append(&type, sizeof type);
}

void Writer::integer(uint64_t value) {
  uint8_t code[10];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) code[size++] = static_cast<uint8_t>(value | 0x80);
  code[size++] = static_cast<uint8_t>(value);
  append(code, size);
}

void Writer::number(double value) {
  if (value >= 0 && value < 0x1p53 && static_cast<double>(static_cast<int64_t>(value)) == value) {
    integer(static_cast<uint64_t>(value) << 1);
  } else {
    integer(1);
    append(&value, sizeof value);
  }
}

void Writer::text(const char* value) {
  const size_t size = std::strlen(value);
  integer(size);
  append(value, size);
}

void Writer::end() {
  if (failed_) return;
  uint32_t header[2];
  header[0] = static_cast<uint32_t>(size_ - record_ - sizeof header);
  header[1] = checksum(bytes_ + record_ + sizeof header, header[0]);
  std::memcpy(bytes_ + record_, header, sizeof header);
}

// The file is open only for the write: the job may close or reuse any descriptor, and NFS shows
// other nodes what was closed. Raw calls are no cancellation points and pass by other preloaded tools.
bool Writer::write_pending() const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || offset_ + size_ > limit.rlim_cur) return false;  // or SIGXFSZ
  const long file = syscall(SYS_openat, AT_FDCWD, path_, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool written = syscall(SYS_pwrite64, file, bytes_, size_, offset_) == static_cast<long>(size_) &&
                       syscall(SYS_ftruncate, file, offset_ + size_) == 0;
  return syscall(SYS_close, file) == 0 && written;
}

void Writer::flush(size_t lasting) {
  failed_ = failed_ || !write_pending();
  if (!failed_) written_bytes += size_;
  offset_ += lasting;
  size_ = 0;
}

}  // namespace perfcast::trace
