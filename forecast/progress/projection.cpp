#include "forecast/progress/projection.h"

#include <fmt/format.h>

#include <algorithm>

#include "forecast/progress/calls.h"
#include "forecast/progress/loops.h"

namespace perfcast::forecast {
namespace {

Projected project_output(const trace::Trace& output, double seconds, double confidence) {
  if (output.series.empty()) {
    return {std::nullopt, "--progress has matched nothing in the job's output", Prospect::unknown,
            "check the pattern, and that the job prints its progress as it goes"};
  }
  const std::vector<Phase> phases = read_phases(trace::TraceView(output), seconds);
  Projected projected = project_loops(phases, confidence);
  if (projected.projection || projected.prospect != Prospect::unknown) return projected;
  if (phases.empty() || (phases.front().entries == 1 && phases.front().is_in_first_iteration()))
    return {std::nullopt, "--progress has matched only once", Prospect::likely,
            "have the job print its progress more often"};
  if (phases.front().has_stalled()) projected.reason = "the job's output has stopped telling its progress";
  projected.fix = "let --progress match a position that covers the whole job";
  return projected;
}

Projected project_program(const trace::Trace& process, const collector::CountedSteps& steps,
                          double confidence) {
  const std::vector<Phase> phases = read_phases(trace::TraceView(process), last_snapshot(process));
  Projected by_calls = project_calls(phases, steps, confidence);
  if (by_calls.projection || !is_instrumented(process)) return by_calls;
  Projected by_loops = project_loops(phases, confidence);
  return by_loops.projection || !steps.total ? by_loops : by_calls;
}

// A job ends with its last process.
bool says_more(const Projected& one, const Projected& other) {
  if (one.projection || other.projection)
    return one.projection && (!other.projection || one.projection->end.median > other.projection->end.median);
  return !one.reason.empty() && (other.reason.empty() || one.prospect > other.prospect);
}

}  // namespace

Projected project(const collector::Timeline& timeline, double now, const collector::CountedSteps& steps,
                  double confidence) {
  Projected from_output;
  Projected best;
  for (const trace::Trace& process : timeline.traces) {
    const double started = process.started - timeline.launched;
    if (process.ended || (!is_output(process) && process.snapshots.empty())) continue;
    Projected own = is_output(process)
                        ? project_output(process, std::max(now - started, last_snapshot(process)), confidence)
                        : project_program(process, steps, confidence);
    if (auto& projection = own.projection) {
      constexpr double shortest_seconds = 1e-3;
      projection->end =
          projection->end.each([&](double end) { return std::max({started + end, now, shortest_seconds}); });
      projection->basis.began += started;
    }
    if (is_output(process)) {
      from_output = std::move(own);
    } else if (says_more(own, best)) {
      best = std::move(own);
    }
  }
  // The user knows best what tells the job's progress.
  if (from_output.projection || (!best.projection && !from_output.reason.empty())) return from_output;
  if (best.projection || !best.reason.empty()) return best;
  return {
      std::nullopt, "the job has run no instrumented code, and repeats no MPI call or kernel",
      Prospect::unknown,
      "rebuild it with perfcast-cc or perfcast-mpicc, or follow its output with --progress REGEX --total N"};
}

}  // namespace perfcast::forecast
