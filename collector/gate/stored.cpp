#include "collector/gate/stored.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/amount.h"

namespace perfcast::collector {
namespace {

// Each CPU time takes a query, and the noise is measured on the latest runs only.
constexpr size_t most_cpu_times = 100;

std::vector<base::Run> runs_beside(const Store& store, const base::Run& run) {
  return store.runs({run.app, run.machine});
}

base::Run latest_run(const Store& store, const RunChoice& choice) {
  const std::optional<base::Run> latest = store.latest(choice.selection);
  if (!latest)
    throw base::Error("no runs to compare in " + choice.store.string(),
                      "record two with: perfcast run -- COMMAND");
  return *latest;
}

void check_none_is_newer(const Store& store, const base::Run& latest, const RunChoice& choice) {
  if (!choice.is_for_gate) return;
  for (const base::Run& run : store.running()) {
    if (run.app == latest.app && run.machine == latest.machine && run.started > latest.started)
      throw base::Error(fmt::format("the latest run of {}, {:.8}, has not ended", run.app, run.id),
                        "wait for it, or name the runs to compare");
  }
}

// Failures count among the repeats. None is taken from `other`, nor from before it where it comes first.
Sample sample_ending_in(const Store& store, const base::Run& last, size_t repeats,
                        const std::string& other = "") {
  std::vector<ProfiledRun> found = {{last, store.profile(last)}};
  if (repeats == 1) return sample_of(found);
  const std::vector<base::Run> runs = runs_beside(store, last);
  auto run = std::ranges::find(runs.rbegin(), runs.rend(), last.id, &base::Run::id);
  if (run != runs.rend()) ++run;
  for (; found.size() < repeats && run != runs.rend(); ++run) {
    if (!is_repeat(*run, last)) continue;
    if (run->id == other) break;
    found.push_back({*run, store.profile(*run)});
  }
  if (found.size() < repeats)
    throw base::Error(fmt::format("the side that ends in run {:.8} has {}, and --repeats asks for {}",
                                  last.id, base::counted(found.size(), "run"), repeats),
                      "record more with the same command and parameters");
  std::ranges::reverse(found);
  return sample_of(found);
}

void add_history(const Store& store, const std::vector<base::Run>& runs, Clock clock, Sides& sides) {
  for (size_t index = 0; index < runs.size(); ++index) {
    const bool needs_cpu = clock == Clock::cpu && index + most_cpu_times >= runs.size();
    sides.history.push_back(timed({runs[index], needs_cpu ? store.profile(runs[index]) : Profile()}));
  }
}

Sample chosen_sample(const Store& store, const RunChoice& choice) {
  const base::Run last = choice.first ? store.find(*choice.first) : latest_run(store, choice);
  if (!choice.first) check_none_is_newer(store, last, choice);
  return sample_ending_in(store, last, choice.repeats);
}

}  // namespace

Sample stored_sample(const RunChoice& choice, const base::Warn& warn) {
  return chosen_sample(Store(choice.store, warn), choice);
}

Sides stored_sides(const RunChoice& choice, const base::Warn& warn) {
  const Store store(choice.store, warn);
  const base::Run named = choice.first ? store.find(*choice.first) : latest_run(store, choice);
  const std::vector<base::Run> runs = runs_beside(store, named);
  if (!choice.second && runs.size() < 2)
    throw base::Error(fmt::format("{} has only one run on {}", named.app, named.machine),
                      "record another, or name two runs");
  const base::Run after = choice.second ? store.find(*choice.second) : runs.back();
  if (!choice.second && choice.first && named.id == after.id)
    throw base::BadInput(fmt::format("run {:.8} is the latest of {}", named.id, named.app),
                         "name an earlier run, or two");
  if (!choice.second) check_none_is_newer(store, after, choice);

  Sides sides{.after = sample_ending_in(store, after, choice.repeats, choice.first ? named.id : "")};
  if (choice.first) {
    sides.before = sample_ending_in(store, named, choice.repeats, after.id);
  } else {
    const auto start = std::ranges::find(runs, sides.after.runs.front().run.id, &base::Run::id);
    if (start == runs.begin())
      throw base::Error(fmt::format("{} has no run before its latest {}", named.app, choice.repeats),
                        "record as many of each build");
    sides.before = sample_ending_in(store, *std::prev(start), choice.repeats);
  }
  add_history(store, runs, choice.clock, sides);
  if (after.app != named.app || after.machine != named.machine)
    add_history(store, runs_beside(store, after), choice.clock, sides);
  return sides;
}

Sides stored_against(const Baseline& baseline, const RunChoice& choice, const base::Warn& warn) {
  const Store store(choice.store, warn);
  Sides sides{.after = chosen_sample(store, choice)};
  const base::Run& oldest = sides.after.runs.front().run;
  sides.before = baseline.sample_like(oldest);
  // A job that never started leaves no run, and the latest is then the baseline's own.
  if (!choice.first && std::ranges::any_of(sides.before.runs,
                                           [&](const TimedRun& saved) { return saved.run.id == oldest.id; }))
    throw base::Error(fmt::format("run {:.8} of {} is in the baseline itself", oldest.id, oldest.app),
                      "record the new build first, or give its command after --");
  add_history(store, runs_beside(store, oldest), choice.clock, sides);
  return sides;
}

}  // namespace perfcast::collector
