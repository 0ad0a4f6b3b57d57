#include "instrument/runtime/mpi/binding.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace perfcast::runtime::mpi {
namespace {

// A library in which the name is found stays loaded, since the address is kept.
void* symbol_in(const char* path, const char* name) {
  void* library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!library) return nullptr;
  void* symbol = dlsym(library, name);
  if (!symbol) dlclose(library);
  return symbol;
}

// For a caller that cannot be told: after a tail call, or in a library that relies on its loader's MPI.
void* symbol_anywhere(const char* name) {
  struct Search {
    int skip;
    char path[PATH_MAX];
  } search;
  // dlopen inside dl_iterate_phdr could deadlock with another thread, so each pass fetches one path.
  const auto fetch = [](dl_phdr_info* library, size_t, void* data) -> int {
    Search& state = *static_cast<Search*>(data);
    if (state.skip-- > 0) return 0;
    std::snprintf(state.path, sizeof state.path, "%s", library->dlpi_name);
    return 1;
  };
  for (int index = 0;; ++index) {
    search.skip = index;
    if (!dl_iterate_phdr(fetch, &search)) return nullptr;
    if (void* symbol = symbol_in(search.path, name)) return symbol;
  }
}

void append(std::atomic<Binding*>& bindings, const void* caller, void* function) {
  void* memory = std::malloc(sizeof(Binding));
  if (!memory) return;
  auto* binding = new (memory) Binding{caller, function, nullptr};
  std::atomic<Binding*>* link = &bindings;
  for (Binding* taken = nullptr; !link->compare_exchange_strong(taken, binding); taken = nullptr) {
    link = &taken->next;
  }
}

}  // namespace

void* bind(std::atomic<Binding*>& bindings, const char* name, const void* caller) {
  void* function = dlsym(RTLD_NEXT, name);
  if (function) {
    symbol_seen_from(function, name);  // Keeps its library loaded.
    append(bindings, nullptr, function);
  } else {
    function = symbol_seen_from(caller, name);
    if (!function) function = symbol_anywhere(name);
    if (function) append(bindings, caller, function);
  }
  dlerror();  // Our misses are not the program's.
  return function;
}

void* symbol_seen_from(const void* address, const char* name) {
  Dl_info info;
  link_map* library = nullptr;
  if (!dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP)) return nullptr;
  return symbol_in(library->l_name, name);
}

bool same_library(const void* one, const void* other) {
  Dl_info first;
  Dl_info second;
  return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

}  // namespace perfcast::runtime::mpi
