// How instrumented code says where each thread is, so that another thread can sample it.
//
// A function that is timed pushes a frame on its thread's stack of places, and stores in it the node that it
// has reached. A node stands for a whole path through inlined functions and loops, so entering a loop is one
// store. Sampling the program counter would cost no code, but needs signals, which break the job's system
// calls, or perf events, which many clusters forbid. A clock is too slow to read at each place.
//
// As in module.h, the calls are weak references, and a change of layout takes new names for them.
#pragma once

#include <cstdint>

namespace perfcast::trace {

// The last part of the name of a place that is the body of an OpenMP directive.
inline constexpr const char* openmp_region = "omp";

// A file's node 0 is no place: the time goes to the frame below.
struct Node {
  uint32_t parent;  // the node around it, which comes earlier
  uint32_t name;    // offsets into Places::strings
  uint32_t file;
  uint32_t line;
};

struct Places {
  const Node* nodes;
  const char* strings;
  uint32_t node_count;
  uint32_t string_bytes;
  uint32_t number;  // the runtime's, for this file; 0 until it is registered
};

struct Frame {
  uint32_t file;  // Places::number
  uint32_t node;
};

// Its frames follow it in memory. Calls beyond the last frame share that one, so a stack of zeros with one
// frame serves where nothing is recorded.
struct Stack {
  uint32_t depth;
  uint32_t last_frame;
};

inline constexpr const char* register_places_symbol = "perfcast_register_places_v1";
inline constexpr const char* stack_symbol = "perfcast_stack_v1";

}  // namespace perfcast::trace

extern "C" {
// From the file's static constructor.
[[gnu::visibility("default")]] void perfcast_register_places_v1(perfcast::trace::Places* places);
// The calling thread's stack, which stays valid for ever; null when nothing is recorded.
[[gnu::visibility("default")]] perfcast::trace::Stack* perfcast_stack_v1();
}
