#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/number.h"
#include "base/text.h"
#include "collector/formats/extrap.h"
#include "collector/formats/extrap_names.h"

namespace perfcast::collector {
namespace {

constexpr size_t most_text_parameters = 4;  // Extra-P's own limit

using Coordinates = std::vector<double>;
using TimesByPoint = std::map<Coordinates, std::vector<double>>;

struct Experiment {
  std::vector<std::string> numbers;  // the parameters of the points
  std::vector<std::string> words;    // those of the call paths
  std::map<Params, TimesByPoint> callpaths;
};

std::string value_in(const Run& run, const std::string& name) {
  const auto found = run.params.find(name);
  return found == run.params.end() ? "" : found->second;
}

void sort_parameters(Experiment& experiment, const std::vector<Run>& runs, ExtrapForm form) {
  std::set<std::string> constant;
  for (const std::string& name : parameter_names(runs)) {
    std::set<std::optional<double>> values;
    for (const Run& run : runs) values.insert(base::parse_number(value_in(run, name)));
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

Experiment experiment_of(const std::vector<Run>& runs, ExtrapForm form) {
  Experiment experiment;
  sort_parameters(experiment, runs, form);
  for (const Run& run : runs) {
    Params words;
    for (const std::string& name : experiment.words) words[name] = value_in(run, name);
    Coordinates point;
    for (const std::string& name : experiment.numbers)
      point.push_back(*base::parse_number(run.params.at(name)));
    experiment.callpaths[words][point].push_back(*run.seconds);
  }
  check_same_points(experiment);
  return experiment;
}

std::string callpath_or_app(const Params& words, const std::string& app) {
  return words.empty() ? to_extrap_name(app) : callpath_of(words);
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
  return text;
}

std::string extrap_lines(const Experiment& experiment, const std::string& app, const std::string& metric) {
  std::string text;
  for (const auto& [words, points] : experiment.callpaths) {
    const std::string names =
        fmt::format(R"("callpath": "{}", "metric": {})", callpath_or_app(words, app), json_string(metric));
    for (const auto& [point, times] : points) {
      std::vector<std::string> members;
      members.reserve(point.size());
      for (size_t i = 0; i < point.size(); ++i)
        members.push_back(fmt::format("{}: {}", json_string(experiment.numbers[i]), point[i]));
      for (const double seconds : times)
        text += fmt::format("{{\"params\": {{{}}}, {}, \"value\": {}}}\n", fmt::join(members, ", "), names,
                            seconds);
    }
  }
  return text;
}

}  // namespace

std::string format_extrap(std::vector<Run> runs, ExtrapForm form, const std::string& metric,
                          const base::Warn& warn) {
  const size_t unfinished = std::erase_if(runs, [](const Run& run) { return run.status != Status::ok; });
  if (runs.empty()) throw base::BadInput("no run succeeded, and Extra-P has no place for a failure");
  const Experiment experiment = experiment_of(runs, form);
  if (unfinished > 0)
    warn(fmt::format("Extra-P has no place for a run that did not succeed; left out: {}", unfinished));
  return (form == ExtrapForm::text ? extrap_text : extrap_lines)(experiment, runs.front().app, metric);
}

}  // namespace perfcast::collector
