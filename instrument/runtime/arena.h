// Memory that is never freed. It takes no lock and does not call malloc, which may itself be instrumented.
#pragma once

#include <cstddef>
#include <cstring>

namespace perfcast::runtime {

// Zeroed and on cache lines of its own; null when the system has none left.
void* allocate_bytes(size_t size);

template <typename T>
T* allocate(size_t count = 1) {
  return static_cast<T*>(allocate_bytes(count * sizeof(T)));
}

template <typename T>
const T* copy(const T* from, size_t count) {
  T* to = allocate<T>(count);
  if (to && count > 0) std::memcpy(to, from, count * sizeof(T));
  return to;
}

}  // namespace perfcast::runtime
