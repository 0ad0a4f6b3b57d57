// The runs themselves, and how other machines compare.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/local_time.h"
#include "base/statistics.h"
#include "collector/command/count_names.h"
#include "models/regression/counts.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

using base::Run;
using base::Status;

constexpr size_t latest_runs_listed = 10;
constexpr size_t most_machines = 20;

std::string start_text(const Run& run) {
  return run.command.empty() ? "imported"
                             : fmt::format("{:%F %R}", base::local_time(static_cast<time_t>(run.started)));
}

Figure latest_runs_figure(const AppData& app) {
  PageTable table{{"run", "started", "status", "time", "ranks", "parameters or command"}, "crrrrc"};
  for (size_t index = app.runs.size(); index-- > 0 && table.rows.size() < latest_runs_listed;) {
    const Run& run = app.runs[index];
    const std::string seconds = run.seconds ? (was_cut_short(run) ? "≥ " : "") + time_text(*run.seconds) : "";
    table.rows.push_back({{run.id.substr(0, 8), start_text(run), std::string(name_of(run.status)), seconds,
                           app.ranks[index] > 0 ? std::to_string(app.ranks[index]) : "", input_text(run)}});
  }
  return {app.runs.size() > latest_runs_listed ? "The latest runs" : "Every run", "The newest is first.",
          table, Width::full};
}

using RunInput = std::pair<base::Params, std::vector<std::string>>;

// The median time of each input that succeeded.
std::map<RunInput, double> median_times(const std::vector<Run>& runs, const std::string& machine) {
  std::map<RunInput, std::vector<double>> times;
  for (const Run& run : runs) {
    if (run.machine == machine && run.status == Status::ok && run.seconds > 0.0)
      times[{run.params, run.params.empty() ? run.command : std::vector<std::string>()}].push_back(
          *run.seconds);
  }
  std::map<RunInput, double> medians;
  for (const auto& [input, seconds] : times) medians[input] = base::median(seconds);
  return medians;
}

}  // namespace

Section history_section(const AppData& app) {
  Section section{"runs", "Runs"};
  // In the order of Status.
  std::vector<PlotSeries> series = {{"succeeded"},
                                    {"failed", Mark::crosses, Colour::red},
                                    {"timed out", Mark::crosses, Colour::amber},
                                    {"killed", Mark::crosses, Colour::grey}};
  std::array<size_t, 4> counts{};
  std::vector<double> seconds;
  size_t timed = 0;
  for (size_t index = 0; index < app.runs.size(); ++index) {
    const Run& run = app.runs[index];
    ++counts[static_cast<size_t>(run.status)];
    if (!run.seconds) continue;
    ++timed;
    series[static_cast<size_t>(run.status)].points.push_back(
        {static_cast<double>(index + 1), *run.seconds, run_text(run)});
    if (run.status == Status::ok) seconds.push_back(*run.seconds);
  }
  std::vector<std::string> endings;
  for (size_t status = 0; status < counts.size(); ++status) {
    if (counts[status] > 0) endings.push_back(whole_text(counts[status]) + " " + series[status].name);
  }
  const std::string how = fmt::to_string(fmt::join(endings, ", "));
  section.finding = fmt::format("{}{}.", endings.size() == 1 && app.runs.size() > 1 ? "All " : "", how);
  if (seconds.empty()) {
    section.facts.push_back({"Successful runs", "0", how});
  } else if (seconds.size() == 1) {
    section.facts.push_back({"Time", time_text(seconds.front()), "of the one successful run"});
  } else {
    const auto [least, most] = std::ranges::minmax(seconds);
    const std::string range = fmt::format("from {} to {}", time_text(least), time_text(most));
    section.facts.push_back({"Median time", time_text(base::median(seconds)), range});
    section.finding += fmt::format(" Successful runs took {}.", range);
  }
  if (seconds.size() < models::minimum_examples &&
      !models::form_a_ladder(app.by_parameters.examples,
                             collector::usual_counts(base::parameter_names(app.runs))))
    section.finding += fmt::format(" A model of its own needs {} successful runs.", models::minimum_examples);
  if (timed > 0) {
    section.figures.push_back({"Time of each run",
                               timed < app.runs.size()
                                   ? "In the order recorded. Imported failures have no time, and no dot."
                                   : "In the order recorded.",
                               Plot{{"run"}, {"time", Unit::seconds, true}, series}, Width::full});
  }
  section.figures.push_back(latest_runs_figure(app));
  return section;
}

Section machines_section(const AppData& app) {
  Section section{"machines", "Other machines"};
  std::map<std::string, size_t> machines;
  for (const Run& run : app.elsewhere) ++machines[run.machine];
  if (machines.empty()) return section;
  const auto here = median_times(app.runs, app.machine);
  PageTable table{{"machine", "runs", "inputs in common", "time there over time here"}, "lrrr"};
  for (const auto& [machine, runs] : machines) {
    if (table.rows.size() == most_machines) break;
    std::vector<double> ratios;
    for (const auto& [input, seconds] : median_times(app.elsewhere, machine)) {
      if (here.contains(input)) ratios.push_back(seconds / here.at(input));
    }
    table.rows.push_back({{machine, whole_text(runs), whole_text(ratios.size()),
                           ratios.empty() ? "" : fmt::format("× {:.3g}", base::median(ratios))}});
  }
  section.finding = fmt::format("The store also has {} on {}. No other section uses them.",
                                tally(app.elsewhere.size(), "run"), tally(machines.size(), "other machine"));
  section.figures.push_back(
      {"Beside " + app.machine, "The median over the inputs that succeeded on both.", table, Width::full});
  return section;
}

}  // namespace perfcast::report
