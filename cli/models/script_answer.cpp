#include "cli/models/script_answer.h"

#include <fmt/format.h>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/prediction_text.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using forecast::Fit;
using forecast::Limit;
using forecast::ScriptForecast;
using nlohmann::json;

void print_line(const std::string& sentence) { fmt::print("  {}\n", printable(sentence)); }

std::string basis_text(const ScriptForecast& forecast) {
  if (forecast.runs > 0) return "from " + counted(forecast.runs, "earlier run") + " on the same inputs";
  const json& probe = forecast.worst.probe;
  if (probe.is_null()) return "as nothing of it was seen";
  return probe.at("finished") ? "as it ran to its end in the probe"
                              : "from a probe of " + format_duration(probe.at("probe_seconds"));
}

void print_probe_of(const ScriptForecast& forecast) {
  const json& probe = forecast.worst.probe;
  if (probe.is_null()) return;
  std::vector<std::vector<std::string>> rows;
  for (const json& phase : probe.at("phases")) {
    const std::string place =
        phase.at("file").is_null()
            ? ""
            : fmt::format("{}:{}",
                          std::filesystem::path(phase.at("file").get<std::string>()).filename().string(),
                          phase.at("line").dump());
    rows.push_back({"", format_duration(phase.at("seconds")), phase.at("name"), place, phase.at("detail")});
  }
  print_columns(rows, "lrlll");
  if (const std::vector<std::string> held = probe.at("held_back"); !held.empty())
    print_line(fmt::format("held back: {}", fmt::join(held, ", ")));
}

void print_tasks(const forecast::ScriptJob& job, const ScriptForecast& forecast) {
  const std::optional<slurm::JobArray> array = job.array();
  if (!array || !forecast.worst.task) return;
  print_line(fmt::format(
      "that is task {}, the longest of {}", *forecast.worst.task,
      forecast.runs > 0
          ? "all"
          : fmt::format("the {} of {} that were probed:", forecast.tasks.size(), array->tasks.size())));
  if (forecast.runs > 0) return;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(forecast.tasks.size());
  for (const forecast::TaskForecast& task : forecast.tasks)
    rows.push_back({fmt::format("task {}", task.task.value_or(0)),
                    (task.is_complete() ? "" : "at least ") + format_duration(task.time.median),
                    task.memory ? bytes_text(task.memory->bytes) : ""});
  print_columns(rows, "lrr", "    ");
}

const char* fit_name(Fit fit, bool is_time) {
  switch (fit) {
    case Fit::too_little:
      return is_time ? "too short" : "too small";
    case Fit::tight:
      return "tight";
    case Fit::right:
      return "about right";
    case Fit::generous:
      return "too generous";
    case Fit::unknown:
      break;
  }
  return nullptr;
}

void print_limit(const Limit& limit, bool is_time) {
  if (!limit.asked) return;
  const bool is_finite = std::isfinite(*limit.asked);
  const std::string amount =
      is_time ? (is_finite ? format_duration(*limit.asked) : "unlimited time")
              : (is_finite ? bytes_text(*limit.asked) + " a node" : "all of a node's memory");
  std::string line = fmt::format("it {} {}", limit.is_default ? "gets by default" : "asks for", amount);
  if (const char* fit = fit_name(limit.fit, is_time)) line += fmt::format(": {}", fit);
  if (limit.fit == Fit::generous && is_finite)
    line += fmt::format(
        ", {} times what it needs",
        fmt::format(*limit.asked < 10 * *limit.request ? fmt::runtime("{:.1f}") : fmt::runtime("{:.0f}"),
                    *limit.asked / *limit.request));
  if (limit.request && !limit.changes()) line += "; that stays, as " + limit.why_it_stays;
  print_line(line);
}

std::string request_line(const forecast::ScriptLimits& limits) {
  std::string line = "request --time=" + slurm::format_limit(limits.time.request.value());
  if (limits.memory.request)
    line += " --mem=" + (limits.memory.changes() ? limits.options.value("mem").value()
                                                 : slurm::format_memory(*limits.memory.request));
  return line;
}

json number_or_null(std::optional<double> value) {
  return value && std::isfinite(*value) ? json_number(*value) : json();
}

}  // namespace

void print_script_answer(const forecast::ScriptJob& job, const forecast::ScriptRequest& request,
                         double confidence) {
  const forecast::TaskForecast& worst = request.forecast.worst;
  const forecast::ScriptLimits& limits = request.limits;
  const std::string time =
      worst.is_complete()
          ? fmt::format("about {} ({:g}%: {} to {})", format_duration(worst.time.median), 100 * confidence,
                        format_duration(worst.time.low), format_duration(worst.time.high))
          : "at least " + format_duration(worst.time.median);
  fmt::print("{} will take {}{}, {}\n", printable(job.name), time, and_memory_text(worst.memory),
             basis_text(request.forecast));
  print_probe_of(request.forecast);
  print_tasks(job, request.forecast);
  for (const std::string& doubt : worst.doubts) print_line(doubt);
  for (const std::string& caveat : worst.caveats) print_line(caveat);
  const json advice = worst.probe.is_null() ? json() : worst.probe.at("advice");
  print_line(worst.is_complete()
                 ? request_line(limits)
                 : "no limit can be given" + (advice.is_null() ? "" : "; " + advice.get<std::string>()));
  print_limit(limits.time, true);
  print_limit(limits.memory, false);
  if (limits.why_not_allowed) {
    print_line("it cannot run: " + *limits.why_not_allowed);
  } else if (worst.is_complete() && !limits.partitions.empty()) {
    print_line(fmt::format("partition {} allows the request", fmt::join(limits.partitions, " or ")));
  }
}

json script_answer_json(const forecast::ScriptJob& job, const forecast::ScriptRequest& request,
                        double confidence) {
  const forecast::TaskForecast& worst = request.forecast.worst;
  const forecast::ScriptLimits& limits = request.limits;
  json all = {{"probe_seconds", 0},      {"finished", false},         {"skipped", false},
              {"phases", json::array()}, {"extrapolating", false},    {"outside", json::array()},
              {"advice", nullptr},       {"held_back", json::array()}};
  if (!worst.probe.is_null()) all.update(worst.probe);
  all.update(memory_fields(worst.memory));
  const auto asked = [](const Limit& limit, bool is_time) -> json {
    const char* fit = fit_name(limit.fit, is_time);
    return {{is_time ? "seconds" : "bytes", number_or_null(limit.asked)},
            {"default", limit.is_default},
            {"fit", fit ? json(fit) : json()},
            {"stays", !limit.changes()}};
  };
  all.update(
      {{"seconds", worst.time.median},
       {"low", worst.time.low},
       {"high", worst.time.high},
       {"confidence", confidence},
       {"complete", worst.is_complete()},
       {"doubts", worst.doubts},
       {"caveats", worst.caveats},
       {"request", limits.time.request ? json(slurm::format_limit(*limits.time.request)) : json()},
       {"request_seconds", number_or_null(limits.time.request)},
       {"request_memory", !limits.memory.request
                              ? json()
                              : json(limits.memory.changes() ? limits.options.value("mem").value()
                                                             : slurm::format_memory(*limits.memory.request))},
       {"earlier_runs", request.forecast.runs},
       {"asked", {{"time", asked(limits.time, true)}, {"memory", asked(limits.memory, false)}}},
       {"partitions", limits.partitions},
       {"allowed", limits.partitions.empty() ? json() : json(!limits.why_not_allowed)},
       {"why_not_allowed", limits.why_not_allowed ? json(*limits.why_not_allowed) : json()}});
  if (!job.array()) return all;
  json& tasks = all["tasks"] = json::array();
  for (const forecast::TaskForecast& task : request.forecast.tasks)
    tasks.push_back({{"task", task.task.value_or(0)},
                     {"seconds", task.time.median},
                     {"complete", task.is_complete()},
                     {"memory_bytes", memory_fields(task.memory).at("memory_bytes")}});
  return all;
}

}  // namespace perfcast::cli
