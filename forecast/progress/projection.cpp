#include "forecast/progress/projection.h"

#include <fmt/format.h>

#include <algorithm>

#include "forecast/progress/calls.h"
#include "forecast/progress/course.h"
#include "forecast/progress/loops.h"

namespace perfcast::forecast {
namespace {

bool is_output_trace(const trace::Trace& process) { return process.program == collector::output_program; }

Projected project_output(const trace::Trace& output, double seconds, double confidence) {
  if (output.series.empty()) {
    return {std::nullopt, "--progress has matched nothing in the job's output", Prospect::unknown,
            "check the pattern, and that the job prints its progress as it goes"};
  }
  Projected projected = project_loops(output, seconds, confidence);
  if (projected.projection || projected.prospect != Prospect::unknown) return projected;
  const std::vector<Course> courses = courses_of(output, seconds);
  if (courses.empty() || (courses.front().entries == 1 && courses.front().is_in_first_iteration()))
    return {std::nullopt, "--progress has matched only once", Prospect::likely,
            "have the job print its progress more often"};
  if (courses.front().has_stalled()) projected.reason = "the job's output has stopped telling its progress";
  projected.fix = "let --progress match a position that covers the whole job";
  return projected;
}

Projected project_program(const trace::Trace& process, const ProjectionOptions& options, bool by_calls) {
  Projected projected;
  if (by_calls) projected = project_calls(process, options);
  if (!process.sources.empty() && !projected.projection) {
    Projected by_loops = project_loops(process, process.snapshots.back(), options.confidence);
    if (by_loops.projection || !by_calls) return by_loops;
  }
  if (by_calls) return projected;
  const std::string calls = list_repeating_calls(process);
  if (calls.empty()) return {};
  return {std::nullopt,
          fmt::format("the job is not instrumented, and nothing says how often it will repeat its calls ({})",
                      calls),
          Prospect::unlikely,
          "give its steps with --total N, follow its output with --progress REGEX --total N, or rebuild it "
          "with perfcast-mpicc"};
}

void move_by(double seconds, Projection& projection) {
  for (double* time : {&projection.seconds, &projection.low, &projection.high, &projection.limit,
                       &projection.evidence.began, &projection.evidence.ends})
    *time += seconds;
}

// A job ends with its last process.
bool says_more(const Projected& one, const Projected& other) {
  if (one.projection || other.projection)
    return one.projection && (!other.projection || one.projection->seconds > other.projection->seconds);
  return !one.reason.empty() && (other.reason.empty() || one.prospect > other.prospect);
}

}  // namespace

Projected project(const collector::Timeline& timeline, double now, const ProjectionOptions& options) {
  const bool by_calls = options.total_steps && std::ranges::none_of(timeline.traces, is_output_trace);
  Projected from_output;
  Projected best;
  for (const trace::Trace& process : timeline.traces) {
    const double started = process.started - timeline.launched;
    const bool is_output = is_output_trace(process);
    if (process.ended || (!is_output && process.snapshots.empty())) continue;
    Projected own =
        is_output
            ? project_output(
                  process, std::max(now - started, process.snapshots.empty() ? 0 : process.snapshots.back()),
                  options.confidence)
            : project_program(process, options, by_calls);
    if (own.projection) move_by(started, *own.projection);
    if (is_output) {
      from_output = std::move(own);
    } else if (says_more(own, best)) {
      best = std::move(own);
    }
  }
  // The user knows best what tells the job's progress.
  if (from_output.projection || (!best.projection && !from_output.reason.empty()))
    best = std::move(from_output);
  if (auto& projection = best.projection) {
    constexpr double shortest_seconds = 1e-3;
    projection->low = std::max({projection->low, now, shortest_seconds});
    projection->seconds = std::max(projection->seconds, projection->low);
    projection->high = std::max(projection->high, projection->seconds);
    projection->limit = std::max(projection->limit, projection->seconds);
    projection->done = now / projection->seconds;
  } else if (best.reason.empty()) {
    best.reason = "the job has run no instrumented code, and repeats no MPI call or kernel";
    best.fix =
        "rebuild it with perfcast-cc or perfcast-mpicc, or follow its output with --progress REGEX --total N";
  }
  return best;
}

std::optional<double> projected_loop_seconds(const trace::Trace& process, const std::string& loop,
                                             double seconds) {
  const std::vector<Course> courses = courses_of(process, seconds, loop);
  if (courses.empty() || courses.front().entries > 1) return std::nullopt;
  const auto projection = project_course(courses.front(), ProjectionOptions().confidence).projection;
  return projection ? std::optional(projection->seconds - courses.front().entered()) : std::nullopt;
}

std::string describe(const Followed& followed) {
  if (followed.source == Followed::Source::output) return "the job's output";
  if (followed.source == Followed::Source::calls) return "calls of " + followed.name;
  return fmt::format("the loop at {}:{}", trace::source_name(followed.file), followed.line);
}

}  // namespace perfcast::forecast
