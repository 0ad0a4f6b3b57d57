#include "report/jobs_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <map>

#include "report/wording.h"

namespace perfcast::report {
namespace {

using scheduler::Job;
using scheduler::Scenario;
using scheduler::Seconds;
using scheduler::Waits;
using scheduler::Workload;

constexpr std::array resource_words = {"CPUs", "nodes", "GPUs"};
constexpr size_t use_periods = 60;
constexpr double wait_step = 1.25;  // from one point of a distribution to the next

// A replay, or what the log itself says.
struct DrawnSchedule {
  std::string name;
  std::string pair;
  Waits waits;
  std::vector<Seconds> starts;  // empty for the log's own
  Colour colour = Colour::grey;
};

std::string scenario_pair(Scenario scenario) {
  return fmt::format("{}, {}", name_of(scenario.policy), name_of(scenario.predictor));
}

std::string scenario_name(Scenario scenario) {
  return title_of(scenario).empty() ? scenario_pair(scenario) : std::string(title_of(scenario));
}

std::vector<DrawnSchedule> schedules_of(const Workload& workload,
                                        const std::vector<scheduler::Simulated>& all, Scenario chosen) {
  // The chosen one is blue in every figure.
  constexpr std::array others = {Colour::amber, Colour::teal, Colour::purple,
                                 Colour::olive, Colour::pink, Colour::red};
  std::vector<DrawnSchedule> schedules;
  if (const auto logged = logged_waits(workload)) schedules.push_back({"as logged", "", *logged});
  size_t used = 0;
  for (const auto& [scenario, starts, waits] : all) {
    schedules.push_back({scenario_name(scenario), scenario_pair(scenario), waits, starts,
                         scenario == chosen ? Colour::blue : others[used++ % others.size()]});
  }
  return schedules;
}

template <typename Value>
Figure policy_bars(const std::vector<DrawnSchedule>& schedules, const char* title, const char* caption,
                   const PlotAxis& axis, Value Waits::* measure) {
  Plot plot{{"policy"}, axis, {{"chosen", Mark::bars}, {"others", Mark::bars, Colour::grey}}};
  for (const DrawnSchedule& schedule : schedules) {
    plot.series[schedule.colour == Colour::blue ? 0 : 1].points.push_back(
        {static_cast<double>(plot.x.categories.size()), static_cast<double>(schedule.waits.*measure),
         schedule.pair});
    plot.x.categories.push_back(schedule.name);
  }
  return {title, caption, plot};
}

// The points of each replay, as a curve.
template <typename Points>
std::vector<PlotSeries> replay_curves(const std::vector<DrawnSchedule>& schedules, Mark mark,
                                      Points points_of) {
  std::vector<PlotSeries> all;
  for (const DrawnSchedule& schedule : schedules) {
    if (!schedule.starts.empty())
      all.push_back({schedule.name, mark, schedule.colour, points_of(schedule.starts)});
  }
  return all;
}

std::vector<PlotPoint> longer_waits(const Workload& workload, const std::vector<Seconds>& starts) {
  std::vector<Seconds> waits;
  waits.reserve(starts.size());
  for (size_t i = 0; i < starts.size(); ++i) waits.push_back(starts[i] - workload.log.jobs[i].submit);
  std::ranges::sort(waits);
  std::vector<PlotPoint> points;
  for (Seconds wait = 1; points.size() < 2 || points.back().y > 0;
       wait = std::max(wait + 1, static_cast<Seconds>(static_cast<double>(wait) * wait_step))) {
    const auto longer = static_cast<double>(waits.end() - std::ranges::upper_bound(waits, wait));
    points.push_back({static_cast<double>(wait), longer / static_cast<double>(waits.size())});
  }
  return points;
}

// Sizes are rounded up to a power of two.
std::vector<PlotPoint> waits_by_size(const Workload& workload, const std::vector<Seconds>& starts) {
  std::map<int64_t, std::pair<double, size_t>> sums;
  for (size_t i = 0; i < starts.size(); ++i) {
    const Job& job = workload.log.jobs[i];
    auto& [waited, jobs] =
        sums[std::min<int64_t>(std::bit_ceil<uint64_t>(workload.size_of(job)), workload.capacity)];
    waited += static_cast<double>(starts[i] - job.submit);
    ++jobs;
  }
  std::vector<PlotPoint> points;
  points.reserve(sums.size());
  for (const auto& [size, sum] : sums)
    points.push_back(
        {static_cast<double>(size), sum.first / static_cast<double>(sum.second), tally(sum.second, "job")});
  return points;
}

std::vector<PlotPoint> use_over_time(const Workload& workload, const std::vector<Seconds>& starts) {
  const std::vector<Job>& jobs = workload.log.jobs;
  Seconds span = 1;
  for (size_t i = 0; i < jobs.size(); ++i)
    span = std::max(span, starts[i] + jobs[i].run - jobs.front().submit);
  const double period = static_cast<double>(span) / use_periods;
  std::vector<PlotPoint> points(use_periods);
  for (size_t index = 0; index < use_periods; ++index)
    points[index].x = (static_cast<double>(index) + 0.5) * period;
  for (size_t i = 0; i < jobs.size(); ++i) {
    // In periods.
    const double start = static_cast<double>(starts[i] - jobs.front().submit) / period;
    const double end = start + static_cast<double>(jobs[i].run) / period;
    const double share =
        static_cast<double>(workload.size_of(jobs[i])) / static_cast<double>(workload.capacity);
    for (auto index = static_cast<size_t>(start); index < use_periods && static_cast<double>(index) < end;
         ++index)
      points[index].y += share * (std::min<double>(end, index + 1) - std::max<double>(start, index));
  }
  return points;
}

std::string against_easy(double value, double easy) {
  if (easy <= 0 || value == easy) return value == easy ? "as under EASY" : "EASY has none";
  return fmt::format("{} {} than under EASY", share_text(std::abs(value / easy - 1)),
                     value < easy ? "less" : "more");
}

Section waits_section(const Workload& workload, const std::vector<DrawnSchedule>& schedules,
                      const DrawnSchedule& chosen, const Waits& easy) {
  const Waits& waits = chosen.waits;
  const char* resource = resource_words[static_cast<size_t>(workload.resource)];
  const auto longest = static_cast<double>(waits.max_wait);
  const auto p99 = static_cast<double>(waits.p99_wait);
  return {
      "waits",
      "Waits",
      fmt::format("Under the chosen policy a job waits {} on average, {}. The longest wait is {}, {}.",
                  time_text(waits.mean_wait), against_easy(waits.mean_wait, easy.mean_wait),
                  time_text(longest), against_easy(longest, static_cast<double>(easy.max_wait))),
      {policy_bars(schedules, "Mean wait", "From when a job could start until it did.",
                   {"mean wait", Unit::seconds}, &Waits::mean_wait),
       policy_bars(schedules, "The longest waits", "One job in a hundred waits longer than this.",
                   {"99th percentile of the wait", Unit::seconds}, &Waits::p99_wait),
       {"How many jobs wait how long", "The share of jobs that wait longer than each time. Lower is better.",
        Plot{{"wait", Unit::seconds, true},
             {"jobs that wait longer", Unit::fraction},
             replay_curves(schedules, Mark::curve,
                           [&](const auto& starts) { return longer_waits(workload, starts); })}},
       {"Mean wait by the size of the job",
        "Backfilling helps narrow jobs most; this shows what wide ones pay.",
        Plot{{fmt::format("{}, at most", resource), Unit::number, true},
             {"mean wait", Unit::seconds, true},
             replay_curves(schedules, Mark::line,
                           [&](const auto& starts) { return waits_by_size(workload, starts); })}}},
      {{"Mean wait", time_text(waits.mean_wait), against_easy(waits.mean_wait, easy.mean_wait)},
       {"99% wait", time_text(p99), against_easy(p99, static_cast<double>(easy.p99_wait))}}};
}

Section slowdown_section(const std::vector<DrawnSchedule>& schedules, const DrawnSchedule& chosen,
                         const Waits& easy) {
  const std::string slowdown = fmt::format("{:.1f}", chosen.waits.bounded_slowdown);
  const std::string change = against_easy(chosen.waits.bounded_slowdown, easy.bounded_slowdown);
  return {"slowdown",
          "Slowdown",
          fmt::format("With its wait, a job takes {} times its run time on average, {}.", slowdown, change),
          {policy_bars(schedules, "Mean bounded slowdown",
                       "Wait plus run time, over a run time of at least 10 s. It is 1 where no job waits.",
                       {"times the run time"}, &Waits::bounded_slowdown)},
          {{"Slowdown", slowdown, change}}};
}

Section use_section(const Workload& workload, const std::vector<DrawnSchedule>& schedules,
                    const DrawnSchedule& chosen, const Waits& easy) {
  const char* resource = resource_words[static_cast<size_t>(workload.resource)];
  const PlotAxis use{fmt::format("{} in use", resource), Unit::fraction};
  std::vector<DrawnSchedule> two = schedules;
  std::erase_if(two, [&](const DrawnSchedule& schedule) {
    return schedule.name != chosen.name && schedule.name != title_of(scheduler::plain_easy);
  });
  const std::string share = share_text(chosen.waits.utilization);
  return {"use",
          "Use",
          fmt::format("{} of the {} are in use, against {} under EASY. Every policy runs the same jobs, so "
                      "use differs little.",
                      share, resource, share_text(easy.utilization)),
          {policy_bars(schedules, "Use of the machine", "From the first submission to the last end.", use,
                       &Waits::utilization),
           {"Use over time", fmt::format("The mean in each of {} equal periods.", use_periods),
            Plot{{"time since the first submission", Unit::seconds},
                 use,
                 replay_curves(two, Mark::curve,
                               [&](const auto& starts) { return use_over_time(workload, starts); })}}},
          {{"Use", share, fmt::format("of {} {}", whole_text(workload.capacity), resource)}}};
}

Section policies_section(const Workload& workload, const std::vector<DrawnSchedule>& schedules) {
  PageTable table{{"", "policy, predictor", "slowdown", "mean wait", "99% wait", "longest", "use"},
                  "lcrrrrr"};
  for (const auto& [name, pair, waits, starts, colour] : schedules) {
    table.rows.push_back({{name, pair, fmt::format("{:.1f}", waits.bounded_slowdown),
                           time_text(waits.mean_wait), time_text(static_cast<double>(waits.p99_wait)),
                           time_text(static_cast<double>(waits.max_wait)), share_text(waits.utilization)}});
  }
  return {"policies",
          "Policies",
          fmt::format("Each replay has the same {}; {} of the log could not be used.",
                      tally(workload.log.jobs.size(), "job"), tally(workload.log.skipped_rows(), "row")),
          {{"Side by side",
            "EASY backfills by the users' own limits. The oracle knows every run time, which no predictor "
            "can. The "
            "Slurm rows are what feeding predictions to its backfill would give.",
            table, Width::full}}};
}

}  // namespace

Page jobs_page(const Workload& workload, const std::vector<scheduler::Simulated>& all, Scenario chosen) {
  const std::vector<DrawnSchedule> schedules = schedules_of(workload, all, chosen);
  const DrawnSchedule& replay = *std::ranges::find(schedules, Colour::blue, &DrawnSchedule::colour);
  const Waits& easy = std::ranges::find(all, scheduler::plain_easy, &scheduler::Simulated::scenario)->waits;
  return {std::filesystem::path(workload.log.source).filename(),
          fmt::format("{} replayed on {} {}. The chosen policy is {}, with the predictor {}.",
                      tally(workload.log.jobs.size(), "job"), whole_text(workload.capacity),
                      resource_words[static_cast<size_t>(workload.resource)], name_of(chosen.policy),
                      name_of(chosen.predictor)),
          {waits_section(workload, schedules, replay, easy), slowdown_section(schedules, replay, easy),
           use_section(workload, schedules, replay, easy), policies_section(workload, schedules)}};
}

}  // namespace perfcast::report
