#include "forecast/progress/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace perfcast::forecast {
namespace {

// Another call keeps time with the rarest if it comes a whole number of times as often. With more than this,
// the rarest is likelier to be a report that is made every so many steps.
constexpr double most_calls_per_step = 8;
constexpr double ratio_tolerance = 0.03;
constexpr size_t calls_listed = 5;

bool keeps_time(const Phase& other, const Phase& rarest) {
  const double from = std::max(other.entered(), rarest.entered());
  const auto since = [&](const Phase& calls) {
    return calls.counts.back().value -
           std::prev(std::ranges::upper_bound(calls.counts, from, {}, &trace::Sample::seconds))->value;
  };
  const double steps = since(rarest);
  const double ratio = std::round(since(other) / steps);
  // A snapshot may fall between the calls of one step.
  return steps > 0 && ratio <= most_calls_per_step &&
         std::abs(since(other) - ratio * steps) <= ratio * (1 + ratio_tolerance * steps);
}

// Such as "MPI_Send 412/s, MPI_Wait 824/s".
std::string rates_of(const std::vector<Phase>& all) {
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(all.size(), calls_listed); ++i)
    names.push_back(fmt::format("{} {:.3g}/s", all[i].follows.name(), 1 / all[i].mean_pace()));
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Projected project_calls(const std::vector<Phase>& phases, const collector::CountedSteps& steps,
                        double confidence) {
  std::vector<Phase> all;
  std::ranges::copy_if(phases, std::back_inserter(all),
                       [](const Phase& phase) { return phase.follows.is_call() && !phase.has_stalled(); });
  std::ranges::stable_sort(all, std::greater(), &Phase::mean_pace);
  if (all.empty()) {
    return {std::nullopt, steps.total ? "no MPI call or kernel has repeated evenly" : "", Prospect::unknown,
            "follow its output with --progress REGEX"};
  }
  if (!steps.total) {
    return {
        std::nullopt,
        fmt::format("the job is not instrumented, and nothing says how often it will repeat its calls ({})",
                    rates_of(all)),
        Prospect::unlikely,
        "give its steps with --total N, follow its output with --progress REGEX --total N, or rebuild it "
        "with perfcast-mpicc"};
  }
  constexpr const char* name_one =
      "name one that comes in every step with --step-call NAME, and --calls-per-step N if more than once";
  const auto chosen = std::ranges::find_if(
      all, [&](const Phase& calls) { return steps.call.empty() || calls.follows.name() == steps.call; });
  if (chosen == all.end()) {
    return {std::nullopt,
            fmt::format("{} is not among the calls that repeat evenly ({})", steps.call, rates_of(all)),
            Prospect::unknown, name_one};
  }
  if (steps.call.empty() &&
      !std::ranges::all_of(all, [&](const Phase& other) { return keeps_time(other, *chosen); })) {
    return {std::nullopt, fmt::format("the calls that repeat do not show what a step is ({})", rates_of(all)),
            Prospect::unlikely, name_one};
  }
  chosen->trips = steps.total;
  for (PaceMark& mark : chosen->history.clock) mark.iteration /= steps.calls_per_step;
  if (auto projection = project_phase(*chosen, confidence).projection) return {projection};
  return {std::nullopt, fmt::format("{} have gone past {:g} steps", describe(chosen->follows), *steps.total),
          Prospect::unlikely, name_one};
}

}  // namespace perfcast::forecast
