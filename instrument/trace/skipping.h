// How a probe makes a loop skip ahead: what the pass leaves at the loop, and what the probe orders.
//
// A loop counts down to its next check, which the runtime answers with a move: go on, jump over some
// iterations, or leave. The trace gets the time of each check, and the probe works out from those what the
// skipped iterations would have taken. Outside a probe a loop is checked once, at its first entry.
//
// As in module.h, the calls are weak references, and a change of layout takes new names for them.
#pragma once

#include <cstdint>

namespace perfcast::trace {

// What the pass knows of a loop, as bits.
namespace trait {
inline constexpr uint32_t worksharing = 1U << 0;  // OpenMP gives each thread a part of it
inline constexpr uint32_t balanced = 1U << 1;     // and more to a thread that is free
inline constexpr uint32_t chunks = 1U << 2;       // its iterations are such parts
inline constexpr uint32_t uncounted_exit = 1U << 3;
inline constexpr uint32_t constant_trips = 1U << 4;
inline constexpr uint32_t walks_memory = 1U << 5;    // its counter chooses what it reads or writes,
inline constexpr uint32_t fills_array = 1U << 6;     // what it writes,
inline constexpr uint32_t fills_indices = 1U << 7;   // or where it writes integers or pointers
inline constexpr uint32_t keeps_integers = 1U << 8;  // later code may read one that it computes
inline constexpr uint32_t calls_out = 1U << 9;       // to code that the pass cannot see
inline constexpr uint32_t prints = 1U << 10;
inline constexpr uint32_t calls_work = 1U << 11;   // a function that does not print
inline constexpr uint32_t cannot_skip = 1U << 12;  // as its work goes on in other processes
}  // namespace trait

struct SkipLoop {
  uint64_t first_check;  // after so many iterations of an entry; 1 checks the entry too, and 0 is never
  uint64_t key;          // the same in all processes
  uint32_t traits;
};

enum class LoopEvent : uint32_t { enter, check, leave };

inline constexpr uint64_t leave_loop = UINT64_MAX;

struct Move {
  uint64_t visit;  // for the next call; until the first, the loop passes its first_check
  uint64_t gap;    // the iterations to the next check, or 0
  uint64_t jump;   // the iterations to leave out, or leave_loop; of chunks, 1 for the one at hand
};

// Set in every Move::visit.
inline constexpr uint64_t visit_mark = uint64_t{1} << 63;

// These numbers are stored.
enum class VisitEnd : uint8_t { none = 0, exit = 1, cut = 2 };

// Work that comes in the iterations whose number, counted from 0, leaves this remainder.
struct Period {
  uint64_t length = 0;
  uint64_t remainder = 0;

  bool is_due_in(uint64_t iteration) const { return iteration % length == remainder; }
  uint64_t next_from(uint64_t iteration) const {
    return iteration + (remainder + length - iteration % length) % length;
  }
};

inline constexpr int most_periods = 6;

// Lets one loop skip, from now on. The probe appends these to `orders_file`, and the last for a loop holds.
struct SkipOrder {
  uint64_t group = 0;  // a process, or the ranks that were started together
  uint64_t key = 0;
  uint64_t entry = 0;            // the only one that it is for, or 0
  uint64_t iterations = 0;       // it is left after so many; with 0 it ends by its own count
  uint64_t may_jump = 1;         // or else it is only left
  double closeness = 1;          // samples are so many times as long, and as dense
  Period periods[most_periods];  // to land on; the shortest first, and the rest of length 0
};

// In the trace folder. Every probe makes the first, and one that lets loops skip the second.
inline constexpr const char* moves_folder = "moves";
inline constexpr const char* orders_file = "moves/orders";

inline constexpr const char* check_symbol = "perfcast_check_v1";
inline constexpr const char* register_outline_symbol = "perfcast_register_outline_v1";

}  // namespace perfcast::trace

extern "C" {
// `number` is what was left of the gap on leaving, and else the iterations that the loop's counter allows, or
// -1. `entry` is how often the thread has entered the loop. The move is valid until the thread's next call.
// Null asks never to be called again.
[[gnu::visibility("default")]] const perfcast::trace::Move* perfcast_check_v1(
    perfcast::trace::SkipLoop* loop, perfcast::trace::LoopEvent event, uint64_t visit, int64_t number,
    uint64_t entry);
// From the file's static constructor; outline_format.h describes the text.
[[gnu::visibility("default")]] void perfcast_register_outline_v1(const char* outline);
}
