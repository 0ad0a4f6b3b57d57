#include "forecast/drift/change.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>

#include "forecast/drift/drift.h"

namespace perfcast::forecast {
namespace {

using base::Run;

// Each is predicted by every witness, so an older change is not looked for.
constexpr size_t most_searched_runs = 2000;
// The shift in errors that is worth a fit, in standard errors. The best of all splits of mere noise seldom
// has it.
constexpr double least_shift = 3.5;
// Fewer later runs cannot make a drift.
constexpr size_t fewest_later_runs = 4;
// Of the later runs within the trained range, most must be outside, and at least these.
constexpr size_t fewest_familiar_runs = 2;

struct Checked {
  std::vector<size_t> runs;
  std::vector<Check> checks;
};

Checked check_from(size_t first, const TrainingRuns& runs, const models::Model& model, Part part) {
  Checked checked;
  for (size_t index = first; index < runs.runs.size(); ++index) {
    const std::optional<Check> check = check_run(model, part, runs.runs[index], runs.timelines[index]);
    if (!check) continue;
    checked.runs.push_back(index);
    checked.checks.push_back(*check);
  }
  return checked;
}

bool may_part_at(size_t first, const TrainingRuns& runs) {
  return first >= models::minimum_examples && first + fewest_later_runs <= runs.runs.size() &&
         runs.runs[first - 1].started < runs.runs[first].started;
}

// The split with the largest t statistic.
std::optional<size_t> find_shift(const Checked& checked, const TrainingRuns& runs) {
  const auto count = static_cast<double>(checked.checks.size());
  double sum = 0;
  double squares = 0;
  for (const Check& check : checked.checks) {
    sum += check.log_ratio;
    squares += check.log_ratio * check.log_ratio;
  }
  std::optional<size_t> best;
  double most_explained = 0;
  double before = 0;
  for (size_t place = 1; place + fewest_later_runs <= checked.checks.size(); ++place) {
    before += checked.checks[place - 1].log_ratio - sum / count;
    const auto earlier = static_cast<double>(place);
    const double explained = before * before * count / (earlier * (count - earlier));
    if (explained <= most_explained || !may_part_at(checked.runs[place], runs)) continue;
    most_explained = explained;
    best = checked.runs[place];
  }
  const double left = squares - sum * sum / count - most_explained;
  return most_explained * (count - 2) > least_shift * least_shift * left ? best : std::nullopt;
}

std::optional<models::Model> train_before(size_t first, const TrainingRuns& runs, uint64_t seed) {
  TrainingRuns earlier = runs_between(runs, 0, first);
  earlier.peaks.clear();
  if (count_successful(earlier.runs) < models::minimum_examples) return std::nullopt;
  return train(earlier, seed, [](const std::string&) {});
}

// Larger inputs that meet a cliff are no change, so runs within the trained range must agree.
std::optional<Drift> confirm(size_t first, const TrainingRuns& runs, uint64_t seed) {
  const std::optional<models::Model> earlier = train_before(first, runs, seed);
  if (!earlier) return std::nullopt;
  for (const Part part : {Part::parameters, Part::probe}) {
    std::vector<Check> checks = check_from(first, runs, *earlier, part).checks;
    std::optional<Drift> drift = drift_in(checks, 1);
    if (!drift) drift = drift_in(checks, -1);
    if (!drift) continue;
    std::erase_if(checks, [](const Check& check) { return check.extrapolating; });
    const size_t outside = std::ranges::count(checks, drift->side, &Check::side);
    if (outside >= fewest_familiar_runs && 2 * outside > checks.size()) return drift;
  }
  return std::nullopt;
}

bool may_have_changed(const TrainingRuns& runs) {
  for (size_t first = 0; first < runs.runs.size(); ++first) {
    if (may_part_at(first, runs)) return true;
  }
  return false;
}

std::optional<double> parse_date(const std::string& text) {
  for (const char* format : {"%F", "%F %R", "%FT%R", "%F %T", "%FT%T"}) {
    std::tm date{.tm_isdst = -1};
    const char* rest = strptime(text.c_str(), format, &date);
    const int day = date.tm_mday;
    const std::time_t seconds = std::mktime(&date);  // It would turn 30 February into March.
    if (rest != nullptr && *rest == '\0' && date.tm_mday == day && text.find('-') == 4) return seconds;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ChangePoint> find_change(const TrainingRuns& runs, const std::vector<models::Model>& witnesses,
                                       uint64_t seed) {
  if (!may_have_changed(runs)) return std::nullopt;
  const size_t searched = runs.runs.size() - std::min(runs.runs.size(), most_searched_runs);
  std::set<size_t> tried;
  for (const models::Model& witness : witnesses) {
    for (const Part part : {Part::parameters, Part::probe}) {
      const std::optional<size_t> first = find_shift(check_from(searched, runs, witness, part), runs);
      if (!first || !tried.insert(*first).second) continue;
      if (const std::optional<Drift> drift = confirm(*first, runs, seed))
        return ChangePoint{*first, drift->ratio};
    }
  }
  return std::nullopt;
}

std::optional<ChangePoint> find_last_change(const TrainingRuns& runs,
                                            const std::vector<models::Model>& witnesses, uint64_t seed) {
  if (!may_have_changed(runs)) return std::nullopt;
  const size_t count = runs.runs.size();
  std::optional<ChangePoint> change = find_change(runs, witnesses, seed);
  // A model of all runs can take a change for the effect of the later runs' inputs. One of the first half
  // cannot.
  for (const size_t known : {std::max(count / 2, models::minimum_examples), count}) {
    if (change) break;
    if (const auto witness = train_before(known, runs, seed)) change = find_change(runs, {*witness}, seed);
  }
  if (!change) return std::nullopt;
  const auto later = find_last_change(runs_between(runs, change->first, count), {}, seed);
  return later ? ChangePoint{change->first + later->first, later->ratio} : change;
}

size_t first_run_since(const TrainingRuns& runs, const std::string& when) {
  const std::string list = fmt::format("see: perfcast runs {}", runs.app);
  if (const std::optional<double> date = parse_date(when)) {
    const auto first = std::ranges::lower_bound(runs.runs, *date, {}, &Run::started);
    if (first != runs.runs.end()) return first - runs.runs.begin();
    throw base::BadInput(fmt::format("{} has no successful run on {} since {}", runs.app, runs.machine, when),
                         list);
  }
  const auto named = [&](const Run& run) { return run.id.starts_with(when); };
  const auto matches = std::ranges::count_if(runs.runs, named);
  if (matches == 1) return std::ranges::find_if(runs.runs, named) - runs.runs.begin();
  if (matches > 1)
    throw base::BadInput(fmt::format("{} runs have an id that starts with {}", matches, when), list);
  throw base::BadInput(
      fmt::format("--since {} is neither auto, nor a date such as 2026-03-01 or '2026-03-01 14:30', "
                  "nor a successful run of {} on {}",
                  when, runs.app, runs.machine),
      list);
}

size_t runs_known_to(const models::Model& model, const TrainingRuns& runs) {
  const auto last = std::ranges::find(runs.runs, model.last_run, &Run::id);
  return model.last_run.empty() || last == runs.runs.end() ? 0 : last - runs.runs.begin() + 1;
}

TrainingRuns runs_between(const TrainingRuns& runs, size_t first, size_t last) {
  return {runs.app,
          runs.machine,
          {runs.runs.begin() + first, runs.runs.begin() + last},
          {runs.timelines.begin() + first, runs.timelines.begin() + last},
          runs.peaks};
}

}  // namespace perfcast::forecast
