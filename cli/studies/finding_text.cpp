#include "cli/studies/finding_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/amount.h"
#include "base/duration.h"
#include "cli/output.h"
#include "collector/profile/profile.h"
#include "study/front.h"

namespace perfcast::cli {
namespace {

using nlohmann::json;
using study::OpenStudy;
using study::Trial;
using tuner::Finding;

constexpr size_t ties_shown = 3;

json json_of_gain(const tuner::Gain& gain) {
  return {{"value", gain.value},
          {"low", gain.interval ? json(gain.interval->first) : nullptr},
          {"high", gain.interval ? json(gain.interval->second) : nullptr},
          {"confidence", tuner::gain_confidence},
          {"relative", gain.is_relative},
          {"pairs", gain.pairs}};
}

std::string gain_text(const Finding& finding, const study::History& history) {
  const study::Goal& goal = history.goal();
  const tuner::Gain& gain = *finding.gain;
  const auto amount = [&](double value) {
    return gain.is_relative ? fmt::format("{:.1f}%", 100 * value + 0.0) : fmt::format("{:.4g}", value);
  };
  const std::string interval =
      gain.interval ? fmt::format("{:g}%: {} to {}{}", 100 * tuner::gain_confidence,
                                  amount(gain.interval->first), amount(gain.interval->second),
                                  history.by_probes() && gain.pairs == 0 ? ", by forecasts" : "")
                    : "unchecked, as the budget ran out";
  if (finding.winner == finding.baseline)
    return fmt::format("none; the best of the others gains {} ({})", amount(gain.value), interval);
  const char* better = goal.wall_time ? "less time" : "less";
  return fmt::format("{} {} than the default ({})", amount(gain.value), goal.maximize ? "more" : better,
                     interval);
}

std::string described(const OpenStudy& study, const Trial& trial) {
  const bool is_timed = trial.is_forecast && study.problem().goal.wall_time;
  const bool is_bound = is_timed && trial.forecast->may_end_sooner;
  const std::string interval =
      is_timed && !is_bound ? fmt::format(" (90%: {} to {})", objective_text(study, trial.forecast->low),
                                          objective_text(study, trial.forecast->high))
                            : "";
  return fmt::format("{}{}{} with {}{}",
                     !trial.is_forecast ? ""
                     : is_bound         ? "at most "
                                        : "about ",
                     objective_text(study, *trial.value), interval, printable(params_text(trial.params)),
                     trial.within_limit ? "" : ", beyond the limit");
}

void print_doubts_of_forecasts(const OpenStudy& study, const Finding& finding) {
  const auto was_cut = [&](const Trial& trial) {
    return trial.verdict == study::Verdict::stopped && trial.forecast && trial.value < finding.winner->value;
  };
  if (const auto cut = std::ranges::count_if(study.history().trials(), was_cut); cut > 0)
    fmt::print(
        "{} stopped on the ETA alone. If some are slow only at their start, tune with --no-stop --fresh.\n",
        counted(cut, "trial") + (cut == 1 ? " was" : " were"));
  if (!study.history().by_probes()) return;
  if (finding.winner->is_forecast) print_caveats(*finding.winner);
  if (finding.winner->is_forecast && !study.problem().goal.has_second) {
    fmt::print("The {}winner is unchecked: it has only been probed{}. {} would confirm it by a whole run.\n",
               finding.is_clear ? "" : "likeliest ",
               study.file()->recipe.check.empty() ? "" : ", and the study's check has not run",
               study.options().confirm ? "The same command with enough budget"
                                       : "The same command without --no-confirm, and with budget left,");
  }
  if (!finding.is_clear && finding.gain && finding.gain->pairs > 0)
    fmt::print("The interval is the machine's noise, as the probes saw it. A quieter machine narrows it{}.\n",
               study.options().job.empty() ? ", and so does `repeats` in the study" : "");
  if (finding.has_given_up)
    fmt::print(
        "Too many leaders failed their whole runs, so no others ran. Rule them out by a constraint, or leave "
        "out --probe.\n");
  if (finding.unsettled > 0 && std::ranges::any_of(study.history().trials(), &Trial::was_cut_short))
    fmt::print("{} may be better. A larger budget would end the whole run that was cut short.\n",
               counted(finding.unsettled, "trial"));
  else if (finding.unsettled > 0)
    fmt::print(
        "{} may be better, as no probe could tell when the job ends. Only whole runs can: leave out "
        "--probe.\n",
        counted(finding.unsettled, "trial"));
}

}  // namespace

std::string objective_text(const OpenStudy& study, double value, bool is_second) {
  if (!study.file()) return fmt::format("{:.5g}", value);
  const study::Recipe& recipe = study.file()->recipe;
  const study::Measure& measure = is_second ? *recipe.second_objective : recipe.objective;
  if (measure.is_wall_time())
    return value < 1 || value >= 60 ? base::format_duration(value) : fmt::format("{:.3g}s", value);
  return models::target_unit_named(collector::unit_of(measure.feature)) == models::TargetUnit::bytes
             ? bytes_text(value)
             : fmt::format("{:.5g}", value);
}

json json_of_trial(const OpenStudy& study, const Trial* trial) {
  if (trial == nullptr) return nullptr;
  json all = params_fields(trial->params);
  all["value"] = trial->value ? json(*trial->value) : nullptr;
  if (study.problem().goal.has_second)
    all["second_value"] = trial->second_value ? json(*trial->second_value) : nullptr;
  if (study.history().by_probes()) all["measured"] = !trial->is_forecast;
  if (const auto& forecast = trial->forecast) {
    all["forecast"] = {{"seconds", forecast->seconds},
                       {"low", forecast->low},
                       {"high", forecast->high},
                       {"may_end_sooner", forecast->may_end_sooner}};
    if (!forecast->caveats.empty()) all["forecast"]["caveats"] = forecast->caveats;
    if (forecast->memory_bytes) all["forecast"]["memory_bytes"] = *forecast->memory_bytes;
  }
  return all;
}

json json_of_finding(const OpenStudy& study, const Finding& finding) {
  json all = {{"best", json_of_trial(study, finding.winner)},
              {"default", json_of_trial(study, finding.baseline)},
              {"gain", finding.gain ? json_of_gain(*finding.gain) : nullptr},
              {"clear", finding.is_clear},
              {"ties", json::array()},
              {"check_runs", finding.runs}};
  if (study.history().by_probes()) all["unsettled"] = finding.unsettled;
  if (finding.winner != nullptr) all["best"]["commands"] = study.lines_of(finding.winner->point);
  for (const Trial* tie : finding.ties) all["ties"].push_back(json_of_trial(study, tie));
  return all;
}

void print_caveats(const Trial& probed) {
  for (const std::string& caveat : probed.forecast->caveats)
    fmt::print("Of {}, the probe notes: {}.\n", printable(params_text(probed.params)), printable(caveat));
}

void check_leaders(const Finding& finding) {
  if (finding.winner == nullptr && finding.has_given_up)
    throw base::Error("the leaders failed their whole runs, so no others ran",
                      "mend the cause, or leave out --probe");
}

void print_front(const OpenStudy& study) {
  const std::vector<std::string> names = study::objective_names(study.file()->recipe);
  std::vector<std::vector<std::string>> rows = {{printable(names[0]), printable(names[1]), "", ""}};
  std::vector<const Trial*> shown = study::front_of(study.history());
  const size_t on_front = shown.size();
  const Trial* baseline =
      study.problem().baseline ? study.history().find(*study.problem().baseline) : nullptr;
  if (baseline != nullptr && baseline->ok() && std::ranges::count(shown, baseline) == 0)
    shown.push_back(baseline);
  for (const Trial* trial : shown) {
    std::vector<std::string> notes;
    if (trial == baseline)
      notes.emplace_back(rows.size() > on_front ? "the default, which is not on it" : "the default");
    if (trial->is_forecast) notes.emplace_back("forecast, and unchecked");
    rows.push_back({objective_text(study, *trial->value), objective_text(study, *trial->second_value, true),
                    printable(params_text(trial->params)), fmt::to_string(fmt::join(notes, "; "))});
  }
  fmt::print("\nThe front, where one objective gains only at the other's cost:\n");
  print_columns(rows, "rrll", "  ");
}

void print_finding(const OpenStudy& study, const Finding& finding,
                   const std::vector<std::vector<std::string>>& more) {
  if (study.problem().goal.has_second) {
    print_front(study);
    return print_doubts_of_forecasts(study, finding);
  }
  const bool keeps_default = finding.winner == finding.baseline;
  std::vector<std::vector<std::string>> rows = {{"best", described(study, *finding.winner)}};
  for (size_t i = 0; i < std::min(finding.ties.size(), ties_shown); ++i)
    rows.push_back({i == 0 ? "close" : "", described(study, *finding.ties[i])});
  if (finding.baseline != nullptr && !keeps_default)
    rows.push_back({"default", described(study, *finding.baseline)});
  if (finding.gain) rows.push_back({"gain", gain_text(finding, study.history())});
  rows.insert(rows.end(), more.begin(), more.end());
  fmt::print("\n");
  print_columns(rows, "ll");

  const bool is_open = !finding.is_clear && (finding.gain || !finding.ties.empty());
  fmt::print("\n");
  if (is_open)
    fmt::print("No clear winner: {}.\n",
               finding.gain ? "nothing is shown to beat the default" : "the leaders are within the noise");
  else if (keeps_default)
    fmt::print("The default is the best that was found.\n");
  if (!study.file()) return;
  print_doubts_of_forecasts(study, finding);
  fmt::print("{}{}:\n", is_open ? "The likeliest best" : "Run it with",
             study.options().job.empty() ? ", in the study's folder" : "");
  for (const std::string& line : study.lines_of(finding.winner->point)) fmt::print("  {}\n", printable(line));
}

}  // namespace perfcast::cli
