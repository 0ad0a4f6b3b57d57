#include "instrument/runtime/skip/holes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <cstdio>

namespace perfcast::runtime {
namespace {

constexpr size_t pages_at_once = 2048;

// Returns the bytes that it has filled.
uint64_t fill_mapping(uintptr_t start, uintptr_t end, uint64_t longest_bytes, uint64_t most_bytes) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  uint64_t filled = 0;
  uintptr_t hole = 0;  // where the untouched pages behind the last touched one begin
  for (uintptr_t from = start; from < end; from += pages_at_once * page) {
    unsigned char is_touched[pages_at_once];
    const size_t pages = std::min<size_t>(pages_at_once, (end - from) / page);
    if (mincore(reinterpret_cast<void*>(from), pages * page, is_touched) != 0) break;
    for (size_t i = 0; i < pages; ++i) {
      if (!(is_touched[i] & 1)) continue;
      const uintptr_t touched = from + i * page;
      if (hole != 0 && touched - hole <= std::min(longest_bytes, most_bytes - filled)) {
        filled += touched - hole;
        // Another thread may be writing there.
        for (unsigned char zero = 0; hole < touched; hole += page, zero = 0)
          std::atomic_ref(*reinterpret_cast<unsigned char*>(hole)).compare_exchange_strong(zero, 0);
      }
      hole = touched + page;
    }
  }
  return filled;
}

}  // namespace

uint64_t resident_bytes() {
  FILE* file = std::fopen("/proc/self/statm", "re");
  if (!file) return 0;
  uint64_t pages = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them
  if (std::fscanf(file, "%*u %" SCNu64, &pages) != 1) pages = 0;
  std::fclose(file);
  return pages * getpagesize();
}

void fill_holes(uint64_t longest_bytes, uint64_t most_bytes) {
  FILE* file = std::fopen("/proc/self/maps", "re");
  if (!file) return;
  uintptr_t start = 0;
  uintptr_t end = 0;
  char access[5] = {};
  uint64_t inode = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  while (std::fscanf(file, "%" SCNxPTR "-%" SCNxPTR " %4s %*x %*s %" SCNu64 "%*[^\n]", &start, &end, access,
                     &inode) == 4) {
    if (inode == 0 && access[1] == 'w' && access[3] == 'p')
      most_bytes -= fill_mapping(start, end, longest_bytes, most_bytes);
  }
  std::fclose(file);
}

}  // namespace perfcast::runtime
