// Large arrays that are read at random. On small pages most such reads would also miss the TLB.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <vector>

namespace perfcast::workloads::bsp {

template <typename T>
struct HugePages {
  using value_type = T;
  static constexpr size_t page_bytes = 2 << 20;

  static std::align_val_t alignment(size_t count) {
    return std::align_val_t{count * sizeof(T) < page_bytes ? alignof(T) : page_bytes};
  }
  T* allocate(size_t count) {
    void* memory = operator new(count * sizeof(T), alignment(count));
    if (count * sizeof(T) >= page_bytes) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);  // only a hint
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t count) { operator delete(memory, alignment(count)); }
  // Items without default values stay unset, so that the thread that fills a page is the first to touch it.
  void construct(T* item) { new (item) T; }

  bool operator==(const HugePages&) const = default;
};

template <typename T>
using LargeArray = std::vector<T, HugePages<T>>;

}  // namespace perfcast::workloads::bsp
