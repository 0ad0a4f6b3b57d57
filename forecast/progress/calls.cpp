#include "forecast/progress/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "forecast/progress/course.h"
#include "forecast/progress/observation.h"

namespace perfcast::forecast {
namespace {

using trace::Sample;

// Set-up makes the same calls as the steps, but seldom within this factor of their rate.
constexpr double even_rate_ratio = 2;
constexpr double fewest_even_calls = 4;
// Another call keeps time with the rarest if it comes a whole number of times as often. With more than this,
// the rarest is likelier to be a report that is made every so many steps.
constexpr double most_calls_per_step = 8;
constexpr double ratio_tolerance = 0.03;
constexpr size_t calls_listed = 5;

struct Repeating {
  const trace::Series* series;
  std::span<const Sample> stretch;
};

double rate_over(std::span<const Sample> counts) {
  return (counts.back().value - counts.front().value) / (counts.back().seconds - counts.front().seconds);
}

Course course_of_calls(const trace::Trace& process, const Repeating& calls, double per_step) {
  const Sample& first = calls.stretch.front();
  // Those before the stretch were steps too, as far as there was time for them.
  const double earlier =
      std::clamp(rate_over(calls.stretch) * (first.seconds - ready_at(process)), 0.0, first.value);
  Course course{.follows = {Followed::Source::calls, std::string(repeated_call(calls.series->name))},
                .first_entered = first.seconds,
                .advanced = calls.stretch.back().seconds,
                .seen = process.snapshots.back()};
  for (const auto& [seconds, count] : calls.stretch)
    course.history.clock.push_back({(earlier + count - first.value) / per_step, seconds, 0.5});
  return course;
}

// The rarest first.
std::vector<Repeating> repeating_calls(const trace::Trace& process) {
  std::vector<Repeating> all;
  for (const trace::Series& series : process.series) {
    if (repeated_call(series.name).empty()) continue;
    const Repeating calls{&series, even_stretch(series.changes)};
    if (!calls.stretch.empty() && !course_of_calls(process, calls, 1).has_stalled()) all.push_back(calls);
  }
  std::ranges::stable_sort(all, {}, [](const Repeating& calls) { return rate_over(calls.stretch); });
  return all;
}

bool keeps_time(const Repeating& other, const Repeating& rarest) {
  const double from = std::max(other.stretch.front().seconds, rarest.stretch.front().seconds);
  const auto since = [&](const Repeating& calls) {
    return calls.stretch.back().value - *calls.series->at(from);
  };
  const double steps = since(rarest);
  const double ratio = std::round(since(other) / steps);
  // A snapshot may fall between the calls of one step.
  return steps > 0 && ratio <= most_calls_per_step &&
         std::abs(since(other) - ratio * steps) <= ratio * (1 + ratio_tolerance * steps);
}

}  // namespace

std::string_view repeated_call(std::string_view feature) {
  if (feature.starts_with("MPI_Test") || feature.starts_with("MPI_Iprobe") ||
      feature.starts_with("MPI_Improbe"))
    return {};
  if (feature.starts_with("MPI_") && feature.ends_with(".calls"))
    return feature.substr(0, feature.rfind('.'));
  return feature.ends_with(".launches") ? feature.substr(0, feature.rfind('.')) : std::string_view();
}

std::span<const Sample> even_stretch(std::span<const Sample> counts) {
  if (counts.size() < 3) return {};
  size_t from = counts.size() - 2;
  for (; from > 0; --from) {
    const std::span<const Sample> later = counts.subspan(from);
    const double calls = counts[from].value - counts[from - 1].value;
    const double expected = rate_over(later) * (counts[from].seconds - counts[from - 1].seconds);
    const bool too_few_to_tell = later.back().value - later.front().value < fewest_even_calls;
    if (!too_few_to_tell &&
        (calls - 1 > even_rate_ratio * expected || (calls + 1) * even_rate_ratio < expected))
      break;
  }
  const std::span<const Sample> stretch = counts.subspan(from);
  const bool is_enough =
      stretch.size() >= 3 && stretch.back().value - stretch.front().value >= fewest_even_calls;
  return is_enough ? stretch : std::span<const Sample>();
}

std::string list_repeating_calls(const trace::Trace& process) {
  std::vector<std::string> names;
  for (const Repeating& calls : repeating_calls(process)) {
    if (names.size() < calls_listed)
      names.push_back(
          fmt::format("{} {:.3g}/s", repeated_call(calls.series->name), rate_over(calls.stretch)));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Projected project_calls(const trace::Trace& process, const ProjectionOptions& options) {
  const std::vector<Repeating> all = repeating_calls(process);
  if (all.empty()) {
    return {std::nullopt, "no MPI call or kernel has repeated evenly", Prospect::unknown,
            "follow its output with --progress REGEX"};
  }
  constexpr const char* name_one =
      "name one that comes in every step with --step-call NAME, and --calls-per-step N if more than once";
  const auto chosen = std::ranges::find_if(all, [&](const Repeating& calls) {
    return options.step.empty() || repeated_call(calls.series->name) == options.step;
  });
  if (chosen == all.end()) {
    return {std::nullopt,
            fmt::format("{} is not among the calls that repeat evenly ({})", options.step,
                        list_repeating_calls(process)),
            Prospect::unknown, name_one};
  }
  if (options.step.empty() &&
      !std::ranges::all_of(all, [&](const Repeating& other) { return keeps_time(other, *chosen); })) {
    return {
        std::nullopt,
        fmt::format("the calls that repeat do not show what a step is ({})", list_repeating_calls(process)),
        Prospect::unlikely, name_one};
  }
  Course course = course_of_calls(process, *chosen, options.calls_per_step);
  course.trips = options.total_steps;
  if (auto projection = project_course(course, options.confidence).projection) {
    projection->evidence.iterations -= course.history.clock.front().iteration;
    return {projection};
  }
  return {std::nullopt,
          fmt::format("{} have gone past {:g} steps", describe(course.follows), *options.total_steps),
          Prospect::unlikely, name_one};
}

}  // namespace perfcast::forecast
