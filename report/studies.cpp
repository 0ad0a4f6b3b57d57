// A study's progress, and the effect of its parameters.
#include <fmt/format.h>

#include <algorithm>

#include "report/sections.h"
#include "report/wording.h"
#include "study/front.h"
#include "tuner/importance.h"
#include "tuner/standings.h"

namespace perfcast::report {
namespace {

using study::History;
using study::StudyRecord;
using study::Trial;

constexpr size_t most_studies = 3;

study::Space space_of(const std::vector<study::Outcome>& outcomes) {
  std::set<std::string> names;
  std::vector<base::Params> rows;
  for (const study::Outcome& outcome : outcomes) {
    for (const auto& [name, value] : rows.emplace_back(outcome.order.params)) names.insert(name);
  }
  return {{names.begin(), names.end()}, rows};
}

History replay(const study::Space& space, const StudyRecord& record) {
  History history(record.goal.value_or(study::Goal{record.recipe.objective.is_wall_time()}));
  for (const study::Outcome& outcome : record.outcomes) {
    base::Params params = outcome.order.params;
    for (const study::Parameter& parameter : space.parameters()) params.try_emplace(parameter.name());
    if (const auto point = space.point_of(params)) history.tell(*point, outcome);
  }
  return history;
}

PlotAxis objective_axis(const study::Recipe& recipe, bool is_second = false) {
  const study::Measure& measure = is_second ? *recipe.second_objective : recipe.objective;
  const std::string name = study::objective_names(recipe)[is_second ? 1 : 0];
  return {name == "value" ? "objective" : clipped(name),
          measure.is_wall_time() ? Unit::seconds : Unit::number, true};
}

// Of those that have run whole; null if none may win.
const Trial* best_measured(const History& history) {
  const std::vector<const Trial*> order = tuner::leaders(history);
  const auto found = std::ranges::find(order, false, &Trial::is_forecast);
  return found == order.end() ? nullptr : *found;
}

void add_front(Section& section, const History& history, const study::Recipe& recipe) {
  const std::vector<const Trial*> front = study::front_of(history);
  PlotSeries best{"the front", Mark::line, Colour::teal};
  PlotSeries others{"other trials", Mark::dots, Colour::grey};
  const auto point_of = [](const Trial& trial) {
    return PlotPoint{*trial.value, *trial.second_value,
                     settings_text(trial.params) + (trial.is_forecast ? " (forecast)" : "")};
  };
  for (const Trial* trial : front) best.points.push_back(point_of(*trial));
  for (const Trial& trial : history.trials()) {
    if (trial.ok() && trial.second_value && std::ranges::count(front, &trial) == 0)
      others.points.push_back(point_of(trial));
  }
  section.finding += fmt::format("The front of its two objectives has {}. ", tally(front.size(), "trial"));
  section.figures.push_back(
      {"The front",
       "No other trial is better in one objective without being worse in the other (Pareto front).",
       Plot{objective_axis(recipe), objective_axis(recipe, true), {best, others}}, Width::full});
}

Plot progress_plot(const History& history, const PlotAxis& objective, bool seeks_best) {
  PlotSeries finished{"trial"};
  PlotSeries probed{"forecast by a probe", Mark::dots, Colour::purple};
  PlotSeries stopped{"stopped, so at least this", Mark::crosses, Colour::amber};
  PlotSeries barred{"outside the limit", Mark::crosses, Colour::grey};
  PlotSeries best{"best so far", Mark::steps, Colour::teal};
  double number = 0;
  for (const Trial& trial : history.trials()) {
    ++number;
    if (!trial.value) continue;
    const PlotPoint point{number, *trial.value, settings_text(trial.params)};
    (!trial.ok()           ? stopped
     : !trial.within_limit ? barred
     : trial.is_forecast   ? probed
                           : finished)
        .points.push_back(point);
    const auto beats = [&](double value) {
      return history.goal().maximize ? point.y > value : point.y < value;
    };
    if (seeks_best && trial.may_win() && !trial.is_forecast &&
        (best.points.empty() || beats(best.points.back().y)))
      best.points.push_back(point);
  }
  if (!best.points.empty() && best.points.back().x < number)
    best.points.push_back({number, best.points.back().y, best.points.back().note});
  return {{"trial"}, objective, {finished, probed, stopped, barred, best}};
}

void add_best(Section& section, const History& history, const PlotAxis& objective) {
  const Trial& best = *best_measured(history);
  const std::string value = amount_text(*best.value, objective.unit);
  section.finding += fmt::format("The best measured is {}, with {}", value, settings_text(best.params));
  const auto usual = std::ranges::find(history.trials(), "default", &Trial::purpose);
  if (usual != history.trials().end() && usual->ok() && !usual->is_forecast)
    section.finding += &*usual == &best ? ", the default"
                                        : "; the default gives " + amount_text(*usual->value, objective.unit);
  section.finding += ". ";
  section.facts.push_back({"Best trial", value,
                           fmt::format("number {} of {}", &best - history.trials().data() + 1,
                                       whole_text(history.trials().size()))});
}

Figure failures_figure(const History& history) {
  std::map<study::Verdict, std::vector<const Trial*>> failures;
  for (const Trial& trial : history.trials()) {
    if (!trial.ok()) failures[trial.verdict].push_back(&trial);
  }
  PageTable table{{"ending", "trials", "the first of them", "why"}, "lrcl"};
  for (const auto& [verdict, trials] : failures) {
    std::string ending(name_of(verdict));
    std::ranges::replace(ending, '_', ' ');
    table.rows.push_back({{ending, whole_text(trials.size()), settings_text(trials.front()->params),
                           clipped(trials.front()->detail)}});
  }
  return {"Trials that did not finish", "They count neither as best nor in a parameter's effect.", table,
          Width::full};
}

Section study_section(const StudyRecord& record, const Shares& shares, size_t number) {
  Section section{fmt::format("study-{}", number),
                  number == 1 ? "Study" : fmt::format("Earlier study {}", number - 1)};
  const History history = replay(space_of(record.outcomes), record);
  const study::Goal& goal = history.goal();
  if (history.trials().empty()) return section;
  const PlotAxis objective = objective_axis(record.recipe);
  // A sweep over sizes has no best, and an older study does not say which way its objective goes.
  const bool seeks_best = best_measured(history) && !goal.has_second &&
                          (record.goal || (goal.wall_time && !record.recipe.limited)) &&
                          std::ranges::any_of(record.outcomes, [](const study::Outcome& outcome) {
                            return outcome.order.purpose == "search" || outcome.order.purpose == "default";
                          });
  std::vector<Measured> measured;
  for (const Trial& trial : history.trials()) {
    if (trial.ok()) measured.push_back({&trial.params, *trial.value});
  }
  const size_t unfinished = history.trials().size() - measured.size();
  section.finding = fmt::format(
      "{} took {}{}. ", tally(history.trials().size(), "trial"), time_text(history.spent_seconds()),
      unfinished == 0 ? "" : fmt::format(", and {} did not finish", whole_text(unfinished)));
  if (seeks_best) add_best(section, history, objective);
  if (goal.has_second && history.best()) add_front(section, history, record.recipe);
  if (number > 1) section.facts.clear();
  if (!measured.empty()) {
    section.figures.push_back({"Progress",
                               "Each trial's median over its repeats, for: " + clipped(record.recipe.command),
                               progress_plot(history, objective, seeks_best), Width::full});
    add_effects(section, measured, objective, shares);
  }
  if (unfinished > 0) section.figures.push_back(failures_figure(history));
  return section;
}

Section effects_section(const AppData& app) {
  Section section{"effects", "Each parameter's effect"};
  std::vector<Measured> measured;
  for (const base::Run& run : app.runs) {
    if (run.status == base::Status::ok && run.seconds) measured.push_back({&run.params, *run.seconds});
  }
  add_effects(section, measured, {"time", Unit::seconds, true}, {});
  return section;
}

}  // namespace

Studies studies_of(const AppData& app) {
  // A study belongs to the machine by its runs, as a batch job's machine is known only once it has run.
  std::map<size_t, const StudyRecord*, std::greater<>> by_last_run;
  size_t in_studies = 0;
  for (const StudyRecord& record : app.studies) {
    std::set<std::string> ids;
    for (const auto& [number, of_trial] : record.runs_of_trials) ids.insert(of_trial.begin(), of_trial.end());
    std::optional<size_t> last;
    for (size_t index = 0; index < app.runs.size(); ++index) {
      if (!ids.contains(app.runs[index].id)) continue;
      last = index;
      ++in_studies;
    }
    if (last) by_last_run[*last] = &record;
  }
  Studies studies{.hold_most_runs = 2 * in_studies > app.runs.size()};
  for (const auto& [last, record] : by_last_run) {
    if (studies.latest.size() == most_studies) break;
    const study::Space space = space_of(record->outcomes);
    Shares shares;
    for (const auto& [parameter, share] : tuner::importances(space, replay(space, *record)))
      shares[parameter] = share;
    studies.latest.push_back({record, shares});
  }
  return studies;
}

std::vector<Section> study_sections(const AppData& app, const Studies& studies) {
  std::vector<Section> sections;
  sections.reserve(studies.latest.size() + 1);
  for (const auto& [record, shares] : studies.latest)
    sections.push_back(study_section(*record, shares, sections.size() + 1));
  if (!studies.hold_most_runs) sections.push_back(effects_section(app));
  return sections;
}

}  // namespace perfcast::report
