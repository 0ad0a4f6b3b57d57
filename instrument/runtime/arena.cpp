#include "instrument/runtime/arena.h"

#include <sys/mman.h>

#include <atomic>

namespace perfcast::runtime {
namespace {

constexpr size_t line_bytes = 128;  // Two lines: processors fetch them in pairs.
constexpr size_t chunk_bytes = size_t{1} << 20;

// A chunk's first line holds the number of bytes taken from it.
using Chunk = std::atomic<size_t>;
std::atomic<Chunk*> current;

void* map(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace

void* allocate_bytes(size_t size) {
  size = (size / line_bytes + 1) * line_bytes;
  if (size > chunk_bytes / 4) return map(size);
  for (;;) {
    Chunk* chunk = current.load();
    if (chunk) {
      const size_t offset = line_bytes + chunk->fetch_add(size);
      if (offset + size <= chunk_bytes) return reinterpret_cast<char*>(chunk) + offset;
    }
    auto* fresh = static_cast<Chunk*>(map(chunk_bytes));
    if (!fresh) return nullptr;
    if (!current.compare_exchange_strong(chunk, fresh)) munmap(fresh, chunk_bytes);
  }
}

}  // namespace perfcast::runtime
