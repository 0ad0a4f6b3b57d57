// Memory that is never freed. It takes no lock and does not call malloc, which may itself be instrumented.
#pragma once

#include <cstddef>

namespace perfcast::runtime {

// Zeroed and on cache lines of its own; null when the system has none left.
void* allocate_bytes(size_t size);

template <typename T>
T* allocate(size_t count = 1) {
  return static_cast<T*>(allocate_bytes(count * sizeof(T)));
}

}  // namespace perfcast::runtime
