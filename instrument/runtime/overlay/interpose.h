// What the libc_*.cpp files need to stand in for libc's functions.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>

namespace perfcast::overlay {

template <size_t size>
struct Symbol {
  constexpr Symbol(const char (&name)[size]) { std::copy_n(name, size, text.begin()); }
  std::array<char, size> text;
};

// Looked up at load, since dlsym is not safe in a signal handler.
template <Symbol symbol>
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
inline void* next_at_load = dlsym(RTLD_NEXT, symbol.text.data());

// Another library's constructor may call us before ours has run.
template <Symbol symbol>
void* next_address() {
  return next_at_load<symbol> ? next_at_load<symbol> : dlsym(RTLD_NEXT, symbol.text.data());
}

}  // namespace perfcast::overlay

// The function that the job would have called without the overlay.
#define NEXT(name) (reinterpret_cast<decltype(&::name)>(perfcast::overlay::next_address<#name>()))

#define INTERPOSE extern "C" __attribute__((visibility("default")))

// Exports a function of this file under a second name, whose declared type may differ in spelling only.
#define INTERPOSE_ALIAS(alias, name) \
  asm(".globl " #alias "\n.type " #alias ", %function\n.set " #alias ", " #name)
