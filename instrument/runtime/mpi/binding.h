// Finds the function that a caller would have reached had the runtime not been preloaded.
#pragma once

#include <atomic>

namespace perfcast::runtime::mpi {

// One answer, kept for the life of the process.
struct Binding {
  const void* caller;  // null: every caller
  void* function;
  std::atomic<Binding*> next;
};

// Looks in the global scope, then among the libraries that dlopen loaded privately (as Python does), first
// those of `caller`: one module may use a real MPI while another has a serial stub. Appends what it finds to
// `bindings`. Null when nothing defines the name.
void* bind(std::atomic<Binding*>& bindings, const char* name, const void* caller);

inline void* bound(const std::atomic<Binding*>& bindings, const void* caller) {
  for (const Binding* binding = bindings; binding; binding = binding->next) {
    if (!binding->caller || binding->caller == caller) return binding->function;
  }
  return nullptr;
}

// The name as the library that holds `address` sees it, in itself or its dependencies; null if it does not.
void* symbol_seen_from(const void* address, const char* name);

// Whether both addresses lie in one loaded library.
bool same_library(const void* one, const void* other);

}  // namespace perfcast::runtime::mpi
