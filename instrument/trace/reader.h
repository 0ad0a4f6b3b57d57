// One process's trace, read into memory.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "instrument/trace/module.h"
#include "instrument/trace/skipping.h"

namespace perfcast::trace {

struct Sample {
  double seconds = 0;  // since the process began to record
  double value = 0;
};

struct Series {
  std::string name;
  Kind kind = Kind::value;
  Role role = Role::none;
  std::string file;
  uint32_t line = 0;
  std::vector<Sample> changes;  // never empty; the last says when the feature settled
  std::vector<Sample> ticks;    // for a loop, the starts of iterations 1, 2, 4, ...
  bool is_withdrawn = false;    // After its last change, a counter was lost or a value became NaN.

  // The value in the last snapshot up to that time.
  std::optional<double> at(double seconds) const;
};

// The wall time that a process has spent in a loop or function, while any of its threads was there.
struct PlaceTime {
  std::string name;  // FILE:FUNCTION, or a loop's name as a feature
  std::string file;
  uint32_t line = 0;
  double self_seconds = 0;    // in no place within it, and not in MPI
  double mpi_seconds = 0;     // in the MPI calls that it makes itself
  double total_seconds = 0;   // with all that it calls
  double thread_seconds = 0;  // self_seconds, summed over threads
};

// A moment at which a loop of a probe asked whether to skip. Positions count iterations, skipped ones too.
struct LoopCheck {
  double arrived = 0;
  uint64_t position = 0;
  double resumed = 0;
  uint64_t landing = 0;  // where it went on
  uint64_t trips = 0;    // by the loop's own count; 0 if unknown

  bool jumps() const { return landing > position; }
};

// One thread's pass through a loop, from its entry to its exit. Brief ones are not recorded.
struct LoopVisit {
  uint64_t key = 0;
  uint64_t entry = 0;  // how often the thread had entered the loop
  uint64_t thread = 0;
  uint64_t threads = 1;  // among which OpenMP balances the loop
  double entered = 0;
  std::vector<LoopCheck> checks;  // never empty; the last is its end, if it has one
  VisitEnd ending = VisitEnd::none;
};

struct Trace {
  double started = 0;  // seconds since 1970
  std::string program;
  int rank = 0;
  int ranks = 0;                            // 0 when the process never started MPI
  std::map<std::string, uint64_t> sources;  // instrumented files and their fingerprints
  std::vector<Series> series;               // a function that several files compiled has one series in each
  std::vector<double> snapshots;
  std::vector<PlaceTime> places;  // as at the last write
  std::vector<std::string> notes;
  bool ended = false;
  // Only in a probe.
  std::string outline;
  uint64_t group = 0;
  std::vector<LoopVisit> visits;
};

// A source file goes by its name alone, as a lean build is often made in another folder.
inline std::string source_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// Not a trace, or one of a newer version.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads up to the first record that is cut or damaged. Throws Unreadable.
Trace parse(std::string_view bytes);

}  // namespace perfcast::trace
