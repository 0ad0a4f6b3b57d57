// From a trace to its phases: each loop, printed counter or repeating call that is under way, with its count,
// its pace and the readings of its exits. Projections, models and training all read a job through these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forecast/progress/exit.h"
#include "forecast/progress/pace.h"
#include "instrument/trace/view.h"

namespace perfcast::forecast {

// A loop that is entered more often is inside the main loop, and the runtime takes no snapshots at its ticks.
inline constexpr double most_main_entries = 32;

// What a phase counts.
struct Followed {
  trace::CountSource source = trace::CountSource::code;
  std::string feature;
  std::string file;  // these two only for code
  unsigned line = 0;

  bool is_call() const { return source == trace::CountSource::mpi || source == trace::CountSource::gpu; }
  // "heat.c:42"; empty without a file.
  std::string where() const {
    return file.empty() ? "" : trace::source_name(file) + ":" + std::to_string(line);
  }
  // The loop's or the call's.
  std::string name() const { return is_call() ? std::string(trace::split_name(feature).subject) : feature; }
};

// "the loop at heat.c:42", "the job's output" or "calls of MPI_Allreduce".
std::string describe(const Followed& followed);

// A loop's latest entry, or the latest stretch over which a call has come evenly. Times are the trace's own.
struct Phase {
  Followed follows;
  double entries = 1;
  double first_entered = 0;
  double advanced = 0;  // when it was last seen in a new iteration
  double seen = 0;      // when it was last seen at all
  bool is_known_to_run = false;
  bool has_bound = false;             // other than the 0 of a check for errors
  bool has_unread_tolerance = false;  // its comparison comes only now and then
  bool has_flag_exit = false;
  bool fills_memory = false;    // as set-up does
  std::optional<double> trips;  // as planned when it was entered
  std::array<std::vector<ExitReading>, trace::most_exits> exits;
  PaceHistory history;  // its clock is never empty
  // Its counts, through all entries, at the snapshots that tell how much else was done by then.
  std::vector<trace::Sample> counts;

  double entered() const { return history.clock.front().total; }
  double done() const { return history.clock.back().iteration; }
  double mean_pace() const;
  bool is_in_first_iteration() const { return done() < 1; }
  // It has ended unseen, or is a loop whose iterations are commands or phases.
  bool has_stalled() const;
};

// As at that time of the trace, the latest to start first.
std::vector<Phase> read_phases(const trace::TraceView& view, double seconds);

// It reads only the features of features_of_loop(), so that a lean build gives the same.
std::optional<Phase> read_phase(const trace::TraceView& view, std::string_view feature, double seconds);

// The loop's own first.
std::vector<std::string> features_of_loop(const std::string& loop);

}  // namespace perfcast::forecast
