// What a process has been doing between two readings of its trace.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "instrument/trace/reader.h"

namespace perfcast::forecast {

// In the order in which they explain a stall.
enum class Doing : uint8_t {
  stopped,
  silent,  // Its trace has not been written: it is stopped or dead, or its node is.
  exited,
  asleep,
  computing,  // It uses its core, and nothing that is counted advances.
  looping,    // Its loops or kernels advance.
  polling,
  waiting,  // in one MPI call
  transferring,
  communicating,
};
inline constexpr const char* doing_names[] = {"stopped",      "silent",       "exited",  "asleep",
                                              "computing",    "looping",      "polling", "waiting",
                                              "transferring", "communicating"};

inline bool is_in_mpi(Doing doing) { return doing == Doing::polling || doing == Doing::waiting; }
inline bool is_at_work(Doing doing) { return doing == Doing::computing || doing == Doing::looping; }
inline bool is_gone(Doing doing) { return doing <= Doing::exited; }

struct Activity {
  Doing doing = Doing::silent;
  std::string call;   // in which it waits or polls
  std::string place;  // "solver.c:88", of the innermost loop or function that is timed; or empty

  auto operator<=>(const Activity&) const = default;
};

// A process's running totals. Those of thousands are held at once.
struct ProcessTotals {
  double seconds = 0;
  bool has_ended = false;
  double work = 0;  // iterations, branches and launches; without a trace, bytes written
  double calls = 0;
  double cpu_seconds = 0;
  double moved_bytes = 0;
  std::map<std::string, double> polls;  // these three by name
  std::map<std::string, double> call_seconds;
  std::map<std::string, double> place_seconds;
};

ProcessTotals totals_of(const trace::Trace& process);

Activity activity_between(const ProcessTotals& before, const ProcessTotals& after);

}  // namespace perfcast::forecast
