// What the pass leaves in each compiled file, and the three calls by which that code reaches the runtime.
//
// The calls are weak references, so an instrumented program links with any driver and runs anywhere;
// preloading the runtime is what binds them. A change of layout takes new names for them.
#pragma once

#include <cstdint>

#include "instrument/trace/kind.h"

namespace perfcast::trace {

// A feature's part in the loop whose name it extends, or in the program. These numbers are stored.
enum class Role : uint8_t {
  none = 0,
  entries = 1,  // LOOP.entries, .trips and .flags and a test's operands, which stay out of profiles
  cursor = 2,   // LOOP.cursorN: the operand of its Nth exit comparison that moves
  bound = 3,    // LOOP.boundN: the other operand
  clock = 4,    // a value that is computed from a clock, such as the program's own timer
};

// Each site has one 8-byte slot in every thread: a count, or a double for Kind::value. A loop that
// ticks has its entries in the next slot. Offsets rather than pointers spare the loader a relocation each.
struct Site {
  uint32_t name;  // offsets into Module::strings
  uint32_t file;
  uint32_t line;
  Kind kind;
  Role role;
};

struct Module {
  void* state;  // the runtime's; starts null
  const Site* sites;
  const char* strings;   // starts with the path of the source file
  uint64_t fingerprint;  // of the code before instrumenting, so a lean build has that of the full one
  uint32_t site_count;
  uint32_t string_bytes;
};

inline constexpr const char* register_symbol = "perfcast_register_v1";
inline constexpr const char* attach_symbol = "perfcast_attach_v1";
inline constexpr const char* tick_symbol = "perfcast_tick_v1";

}  // namespace perfcast::trace

extern "C" {
// From the file's static constructor.
[[gnu::visibility("default")]] void perfcast_register_v1(perfcast::trace::Module* module);
// The calling thread's slots, which stay valid for ever; null when nothing is recorded.
[[gnu::visibility("default")]] uint64_t* perfcast_attach_v1(perfcast::trace::Module* module);
// At the start of iterations 1, 2, 4, 8, ... of a loop that might be the main loop.
[[gnu::visibility("default")]] void perfcast_tick_v1(perfcast::trace::Module* module, uint32_t site,
                                                     const uint64_t* slots);
}
