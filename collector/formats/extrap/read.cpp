#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/input.h"
#include "base/time_unit.h"
#include "base/words.h"
#include "collector/formats/extrap/extrap.h"
#include "collector/formats/extrap/names.h"
#include "collector/formats/extrap/scan.h"
#include "collector/formats/heading.h"

namespace perfcast::collector {
namespace {

using CallpathsByMetric = std::map<std::string, std::set<std::string>>;

constexpr size_t most_series = 1'000'000;
constexpr size_t most_series_bytes = 128 << 20;

CallpathsByMetric series_in(const Source& source, ExtrapForm form) {
  CallpathsByMetric found;
  size_t count = 0;
  size_t bytes = 0;
  const auto note = [&](const std::string& callpath, const std::string& metric, size_t line) {
    if (!found[metric].insert(callpath).second) return false;
    bytes += callpath.size() + metric.size();
    if (++count > most_series || bytes > most_series_bytes) {
      source.refuse(line, fmt::format("more than {} pairs of call path and metric, or {} MiB of their names",
                                      most_series, most_series_bytes >> 20));
    }
    return false;
  };
  scan_extrap(source, form, {note});
  if (found.empty()) source.refuse(1, "the file holds no measurement");
  return found;
}

bool is_time_metric(const std::string& metric) {
  const Heading heading = read_heading(from_extrap_name(metric));
  if (heading.words.empty()) return base::in_lower_case(metric) == "seconds";
  return heading.words.size() == 1 && base::is_among(heading.words[0], {"time", "runtime", "walltime"});
}

base::TimeUnit unit_of_metric(const std::string& metric, const CallpathsByMetric& series,
                              const Source& source) {
  std::set<std::string> metrics;
  for (const auto& [name, callpaths] : series) metrics.insert(base::in_lower_case(name));
  const Heading heading = read_heading(from_extrap_name(metric), metrics);
  if (heading.is_clock || !heading.unknown_unit.empty()) {
    throw base::BadInput(
        fmt::format("{}: the unit of the metric {} is not clear", source.name, base::excerpt(metric)),
        "give it with --unit ns, us, ms, s, min, h or d");
  }
  return heading.unit.value_or(base::TimeUnit());
}

std::string choose_metric(const CallpathsByMetric& series, const ImportChoices& choices, const Source& source,
                          const base::Warn& warn) {
  std::vector<std::string> metrics;
  for (const auto& [metric, callpaths] : series) metrics.push_back(metric);
  const std::string fix = "name the measured time with --metric, from: " + listed_choices(metrics);
  if (choices.metric) {
    if (series.contains(*choices.metric)) return *choices.metric;
    if (series.contains(to_extrap_name(*choices.metric))) return to_extrap_name(*choices.metric);
    throw base::BadInput(fmt::format("{} has no metric {}", source.name, base::excerpt(*choices.metric)),
                         fix);
  }
  if (series.contains("time") || std::ranges::count_if(metrics, is_time_metric) == 1) {
    std::string chosen = series.contains("time") ? "time" : *std::ranges::find_if(metrics, is_time_metric);
    std::erase(metrics, chosen);
    if (!metrics.empty())
      warn(fmt::format("{}: the metric '{}' is read, and not {}", source.name, chosen,
                       listed_choices(metrics)));
    return chosen;
  }
  if (metrics.size() > 1) throw base::BadInput(source.name + " has several metrics", fix);
  if (!metrics[0].empty() && !choices.unit && !read_heading(from_extrap_name(metrics[0])).unit)
    warn(fmt::format("{}: its only metric, {}, is read as seconds", source.name, base::excerpt(metrics[0])));
  return metrics[0];
}

// Several only where each names a configuration, as in an export.
std::set<std::string> choose_callpaths(const std::set<std::string>& all, const ImportChoices& choices,
                                       const Source& source) {
  if (choices.callpath && all.contains(*choices.callpath)) return {*choices.callpath};
  const auto names_words = [](const std::string& callpath) {
    return words_in_callpath(callpath).has_value();
  };
  if (!choices.callpath && (all.size() == 1 || std::ranges::all_of(all, names_words))) return all;
  throw base::BadInput(
      choices.callpath
          ? fmt::format("{} has no times for the call path {}", source.name, base::excerpt(*choices.callpath))
          : fmt::format("{} has {} call paths, whose times may overlap", source.name, all.size()),
      "choose one with --callpath, from: " + listed_choices({all.begin(), all.end()}));
}

}  // namespace

Imported read_extrap(const Source& source, ExtrapForm form, const ImportChoices& choices,
                     const base::Warn& warn) {
  const CallpathsByMetric series = series_in(source, form);
  const std::string chosen_metric = choose_metric(series, choices, source, warn);
  const std::set<std::string> callpaths = choose_callpaths(series.at(chosen_metric), choices, source);
  const base::TimeUnit unit = choices.unit ? *choices.unit : unit_of_metric(chosen_metric, series, source);
  RunList runs(source);
  base::Params words;
  const auto wants = [&](const std::string& callpath, const std::string& metric, size_t /*line*/) {
    if (metric != chosen_metric || !callpaths.contains(callpath)) return false;
    words = words_in_callpath(callpath).value_or(base::Params());
    return true;
  };
  const auto take = [&](base::Params params, std::string_view value, size_t line) {
    params.insert(words.begin(), words.end());
    if (value.empty()) return runs.add_failure(line, std::move(params));
    runs.add(line, std::move(params), value, unit);
  };
  const auto take_bound = [&](const JsonValue& note) {
    const std::string callpath = note.spelling_of("callpath");
    if (note.spelling_of("metric") != chosen_metric || choices.callpath.value_or(callpath) != callpath)
      return;
    runs.add(note.line, parameters_in(note.need("params", JsonValue::Type::object, source), source),
             note.need("seconds", JsonValue::Type::number, source).spelling, base::TimeUnit(),
             note.spelling_of("status") == "killed" ? RowState::killed : RowState::timeout);
  };
  scan_extrap(source, form, {wants, take, take_bound});
  return std::move(runs).finish();
}

}  // namespace perfcast::collector
