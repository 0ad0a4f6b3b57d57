#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/number.h"
#include "base/text.h"
#include "base/time_unit.h"
#include "collector/formats/extrap/extrap.h"
#include "collector/formats/extrap/names.h"
#include "collector/formats/heading.h"

namespace perfcast::collector {
namespace {

constexpr size_t most_text_parameters = 4;  // Extra-P's own limit

using ExtrapPoint = std::vector<double>;
using TimesByPoint = std::map<ExtrapPoint, std::vector<std::string>>;

struct Experiment {
  std::vector<std::string> numbers;  // the parameters of the points
  std::vector<std::string> words;    // those of the call paths
  std::map<base::Params, TimesByPoint> callpaths;
  std::vector<std::string> bounds;  // a JSON object for each
};

std::string value_in(const base::Run& run, const std::string& name) {
  const auto found = run.params.find(name);
  return found == run.params.end() ? "" : found->second;
}

void sort_parameters(Experiment& experiment, const std::vector<base::Run>& runs, ExtrapForm form) {
  std::set<std::string> constant;
  for (const std::string& name : base::parameter_names(runs)) {
    std::set<std::optional<double>> values;
    for (const base::Run& run : runs) values.insert(base::parse_number(value_in(run, name)));
    (values.contains(std::nullopt) ? experiment.words : experiment.numbers).push_back(name);
    if (values.size() == 1 && *values.begin()) constant.insert(name);
  }
  if (experiment.numbers.empty()) {
    throw base::BadInput("Extra-P needs a parameter that is a number in every run",
                         "record runs with such as --param size=100, or choose some with --param NAME=VALUE");
  }
  if (form != ExtrapForm::text) return;
  for (const std::string& name : constant) {
    if (experiment.numbers.size() <= most_text_parameters) break;
    std::erase(experiment.numbers, name);
    experiment.words.push_back(name);
  }
  if (experiment.numbers.size() > most_text_parameters) {
    throw base::BadInput(fmt::format("Extra-P's text holds {} parameters, and these vary: {}",
                                     most_text_parameters, fmt::join(experiment.numbers, ", ")),
                         "use --format extrap, or hold some with --param NAME=VALUE");
  }
}

void check_same_points(const Experiment& experiment) {
  const auto& [first_words, first] = *experiment.callpaths.begin();
  for (const auto& [words, points] : experiment.callpaths) {
    if (std::ranges::equal(points, first, {}, &TimesByPoint::value_type::first,
                           &TimesByPoint::value_type::first))
      continue;
    std::string flags;
    for (const auto& [name, value] : first_words)
      flags += " --param " + base::shell_word(name + "=" += value);
    throw base::BadInput(fmt::format("Extra-P takes only numbers as parameters, and the same points for each "
                                     "value of {}; the runs have other points",
                                     fmt::join(experiment.words, ", ")),
                         "export one choice at a time, such as with" + flags);
  }
}

base::Params words_of_run(const Experiment& experiment, const base::Run& run) {
  base::Params words;
  for (const std::string& name : experiment.words) words[name] = value_in(run, name);
  return words;
}

Experiment experiment_of(const std::vector<base::Run>& runs, ExtrapForm form, base::TimeUnit unit) {
  Experiment experiment;
  sort_parameters(experiment, runs, form);
  for (const base::Run& run : runs) {
    ExtrapPoint point;
    for (const std::string& name : experiment.numbers)
      point.push_back(*base::parse_number(run.params.at(name)));
    experiment.callpaths[words_of_run(experiment, run)][point].push_back(base::number_in(unit, *run.seconds));
  }
  check_same_points(experiment);
  return experiment;
}

std::string callpath_or_app(const base::Params& words, const std::string& app) {
  return words.empty() ? to_extrap_name(app) : callpath_of(words);
}

std::string bound_note(const Experiment& experiment, const base::Run& run, const std::string& metric) {
  return fmt::format(R"({{"params": {}, "callpath": "{}", "metric": {}, "status": "{}", "seconds": {}}})",
                     json_object(run.params), callpath_or_app(words_of_run(experiment, run), run.app),
                     json_string(metric), base::name_of(run.status), *run.seconds);
}

std::string extrap_text(const Experiment& experiment, const std::string& app, const std::string& metric) {
  std::string text;
  for (const std::string& name : experiment.numbers)
    text += fmt::format("PARAMETER {}\n", to_extrap_name(name));
  for (const auto& [point, times] : experiment.callpaths.begin()->second)
    text += fmt::format("POINTS ( {} )\n", fmt::join(point, " "));
  text += fmt::format("METRIC {}\n", to_extrap_name(metric));
  for (const auto& [words, points] : experiment.callpaths) {
    text += fmt::format("REGION {}\n", callpath_or_app(words, app));
    for (const auto& [point, times] : points) text += fmt::format("DATA {}\n", fmt::join(times, " "));
  }
  for (const std::string& note : experiment.bounds) text += fmt::format("# {} {}\n", extrap_bound_note, note);
  return text;
}

std::string extrap_lines(const Experiment& experiment, const std::string& app, const std::string& metric) {
  // So that a line stays short, where there are lines enough.
  constexpr size_t fewest_notes_on_a_line = 16;
  size_t lines = 0;
  for (const auto& [words, points] : experiment.callpaths) {
    for (const auto& [point, times] : points) lines += times.size();
  }
  std::span<const std::string> notes = experiment.bounds;
  const size_t share = std::max(fewest_notes_on_a_line, notes.size() / lines + 1);
  std::string text;
  for (const auto& [words, points] : experiment.callpaths) {
    const std::string names =
        fmt::format(R"("callpath": "{}", "metric": {})", callpath_or_app(words, app), json_string(metric));
    for (const auto& [point, times] : points) {
      base::Params params;
      for (size_t i = 0; i < point.size(); ++i) params[experiment.numbers[i]] = fmt::to_string(point[i]);
      const std::string coordinates = json_object(params);
      for (const std::string& time : times) {
        text += fmt::format(R"({{"params": {}, {}, "value": {})", coordinates, names, time);
        const auto own = notes.first(std::min(share, notes.size()));
        notes = notes.subspan(own.size());
        if (!own.empty()) text += fmt::format(R"(, "{}": [{}])", extrap_bound_note, fmt::join(own, ", "));
        text += "}\n";
      }
    }
  }
  return text;
}

}  // namespace

std::string format_extrap(std::vector<base::Run> runs, ExtrapForm form, const std::string& metric,
                          const base::Warn& warn) {
  std::vector<base::Run> bounds;
  std::ranges::copy_if(runs, std::back_inserter(bounds), base::was_cut_short);
  const size_t unfinished =
      std::erase_if(runs, [](const base::Run& run) { return run.status != base::Status::ok; });
  if (runs.empty()) {
    throw base::BadInput("no run succeeded, and Extra-P has no place for a failure or a lower bound",
                         "use --format csv or t4");
  }
  Experiment experiment = experiment_of(runs, form, unit_of_export(metric));
  for (const base::Run& run : bounds)
    experiment.bounds.push_back(
        bound_note(experiment, run, form == ExtrapForm::text ? to_extrap_name(metric) : metric));
  if (unfinished > 0) {
    warn(fmt::format(
        "Extra-P has no place for a run that did not succeed; left out: {}{}", unfinished,
        bounds.empty()
            ? ""
            : fmt::format(". Of those, the lower bounds ({}) are in notes that only `perfcast import` reads",
                          bounds.size())));
  }
  return (form == ExtrapForm::text ? extrap_text : extrap_lines)(experiment, runs.front().app, metric);
}

}  // namespace perfcast::collector
