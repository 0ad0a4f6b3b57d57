// A count that a job prints as it goes, such as `step 120/5000` or a progress bar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace perfcast::collector {

enum class CounterKind : uint8_t {
  plain,   // only its even steps can show that it is progress
  steps,   // its word says so
  known,   // a known program's
  passes,  // as "epoch" says: each may have other counters inside it, and is named as it begins
  bar,     // it counts what is done
};

struct PrintedPosition {
  double seconds = 0;  // since 1970
  double position = 0;
};

struct PrintedCounter {
  CounterKind kind = CounterKind::plain;
  std::string label;  // the word ahead of it, in lower case, or its program
  std::optional<double> total;
  std::string doubt;                   // why the job may do more than that
  int passes = 1;                      // how often it has begun
  std::vector<PrintedPosition> marks;  // of this pass, rising and thinned out; never empty
  double longest_gap = 0;              // in seconds, between two of this pass's steps
  double last_printed = 0;             // also without a step
  bool has_laggard = false;            // Another process prints the same count, and is far behind.
  bool is_among_bars = false;          // The job moves its cursor up, as nested bars do.
  bool has_other_exit = false;         // such as a tolerance
  double earlier_pass_seconds =
      0;  // since 1970: the last line of the pass before, or a known program's first
  double first_step = 0;
  int even_steps = 0;  // in a row
  int steps = 0;
};

struct Printed {
  std::vector<PrintedCounter> counters;
  bool is_starting = false;    // The job has lately started programs, read files or taken more memory.
  std::string silent_program;  // a known one that runs, and has yet to give a position
  std::string hint;            // how to make the known program that runs print more
};

}  // namespace perfcast::collector
