#include "workloads/paramserver/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/amount.h"
#include "base/duration.h"
#include "base/json.h"
#include "base/text.h"

namespace perfcast::workloads::paramserver {
namespace {

using base::format_duration;

constexpr std::array<std::pair<std::string_view, double TimeByLayer::*>, 5> layer_names{
    {{"data", &TimeByLayer::data},
     {"computation", &TimeByLayer::computation},
     {"communication", &TimeByLayer::communication},
     {"waiting", &TimeByLayer::waiting},
     {"checkpoint", &TimeByLayer::checkpoint}}};

nlohmann::ordered_json layers_json(const TimeByLayer& layers) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  for (const auto& [name, field] : layer_names) json[name] = layers.*field;
  return json;
}

std::string spell_staleness(WorkerClock staleness) {
  return staleness == unbounded ? "unbounded" : std::to_string(staleness);
}

nlohmann::ordered_json staleness_json(WorkerClock staleness) {
  return staleness == unbounded ? nlohmann::ordered_json("unbounded") : nlohmann::ordered_json(staleness);
}

std::string result_json(const Result& result, const TrainingSchedule& schedule) {
  const TrainingOutcome& outcome = result.outcome;
  nlohmann::ordered_json history = nlohmann::ordered_json::array();
  for (const Iteration& iteration : outcome.history) {
    history.push_back({{"loss", iteration.loss},
                       {"seconds", iteration.seconds},
                       {"waiting_seconds", iteration.waiting_seconds},
                       {"staleness", staleness_json(iteration.staleness)}});
  }
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  for (const Score& score : result.scores) json[score.name] = score.value;
  json.update({{"seconds", outcome.layers.total()},
               {"max_staleness_seen", outcome.max_staleness_seen},
               {"rows", result.problem.rows},
               {"ranks", rank_count()},
               {"iterations", outcome.progress.iterations},
               {"resumed_from", result.resumed_from},
               {"converged", converged(schedule, outcome.progress)},
               {"loss", outcome.progress.losses[0]},
               {"training_seconds", outcome.layers.total() - outcome.layers.data},
               {"layers", layers_json(outcome.layers)},
               {"bytes_sent", result.bytes_sent},
               {"history", history}});
  return base::json_line(json) + "\n";
}

std::string result_text(const Result& result) {
  const TrainingOutcome& outcome = result.outcome;
  std::string text = fmt::format("{} rows on {}: loss {:.6g} after {} iterations", result.problem.rows,
                                 base::counted(rank_count(), "rank"), outcome.progress.losses[0],
                                 outcome.progress.iterations);
  if (result.resumed_from > 0) text += fmt::format(", resumed from {}", result.resumed_from);
  text += '\n';
  for (const Score& score : result.scores) {
    std::string name(score.name);
    std::ranges::replace(name, '_', ' ');
    text += fmt::format("{:<16}{:>9.4f}\n", name, score.value);
  }
  text += fmt::format("{:<16}{:>9}\n", "staleness seen", outcome.max_staleness_seen);
  text += fmt::format("{:<16}{:>9}\n", "time", format_duration(outcome.layers.total()));
  for (const auto& [name, field] : layer_names) {
    const double seconds = outcome.layers.*field;
    text += fmt::format("  {:<14}{:>9}{:>5.0f}%\n", name, format_duration(seconds),
                        100 * seconds / outcome.layers.total());
  }
  return text;
}

nlohmann::ordered_json forecast_json(const Forecast& forecast) {
  nlohmann::ordered_json layers = layers_json(forecast.layers);
  layers["redone"] = forecast.redone_seconds;
  return {{"ranks", forecast.setting.ranks},
          {"staleness", staleness_json(forecast.setting.staleness)},
          {"checkpoint_every", forecast.setting.checkpoint_every},
          {"iterations", forecast.iterations},
          {"converges", forecast.converges},
          {"seconds", forecast.seconds()},
          {"layers", layers}};
}

std::string forecast_line(const Forecast& forecast, bool recommended) {
  std::string line = fmt::format("{} {:>5} {:>9} {:>10} {:>8}", recommended ? '*' : ' ',
                                 forecast.setting.ranks, spell_staleness(forecast.setting.staleness),
                                 forecast.iterations, format_duration(forecast.seconds()));
  for (const auto& [name, field] : layer_names) {
    line += fmt::format(" {:>{}}", format_duration(forecast.layers.*field), std::max<size_t>(8, name.size()));
  }
  return line + fmt::format(" {:>8}\n", format_duration(forecast.redone_seconds));
}

std::string next_command(const JobSetting& setting, const std::vector<std::string>& arguments) {
  constexpr std::array<std::string_view, 7> replaced{"--plan-iterations", "--max-ranks", "--cores",
                                                     "--failure-every",   "--staleness", "--max-staleness",
                                                     "--checkpoint-every"};
  std::string command = fmt::format("mpirun -np {}", setting.ranks);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string flag = arguments[i].substr(0, arguments[i].find('='));
    if (std::ranges::find(replaced, flag) != replaced.end()) {
      i += flag == arguments[i];
    } else if (flag != "--plan") {
      command += " " + base::shell_word(arguments[i]);
    }
  }
  command += " --staleness " + spell_staleness(setting.staleness);
  if (setting.checkpoint_every > 0)
    command += fmt::format(" --checkpoint-every {}", setting.checkpoint_every);
  return command;
}

// The fastest staleness of each number of ranks, at the recommended interval.
std::string plan_text(const TrainingPlan& plan) {
  std::string text =
      "  ranks staleness iterations     time     data computation communication  waiting checkpoint   "
      "redone\n";
  const JobSetting& chosen = plan.recommended.setting;
  std::vector<Forecast> shown;
  for (const Forecast& forecast : plan.forecasts) {
    if (forecast.setting.checkpoint_every != chosen.checkpoint_every) continue;
    const auto merit = [](const Forecast& of) { return std::pair(!of.converges, of.seconds()); };
    if (shown.empty() || shown.back().setting.ranks != forecast.setting.ranks) shown.push_back(forecast);
    if (merit(forecast) < merit(shown.back())) shown.back() = forecast;
  }
  for (const Forecast& forecast : shown) {
    const bool recommended = forecast.setting.ranks == chosen.ranks;
    text += forecast_line(recommended ? plan.recommended : forecast, recommended);
  }
  return text;
}

}  // namespace

std::string describe(const Result& result, const ParamServerOptions& options) {
  return options.json ? result_json(result, options.schedule) : result_text(result);
}

std::string describe(const TrainingPlan& plan, const ParamServerOptions& options,
                     const std::vector<std::string>& arguments) {
  if (options.json) {
    std::vector<nlohmann::ordered_json> forecasts(plan.forecasts.size());
    std::ranges::transform(plan.forecasts, forecasts.begin(), forecast_json);
    return base::json_line({{"iterations", plan.reached.iterations},
                            {"loss", plan.reached.losses[0]},
                            {"recommended", forecast_json(plan.recommended)},
                            {"forecasts", forecasts}}) +
           "\n";
  }
  const std::string next = options.checkpoint.empty()
                               ? "start it with:"
                               : fmt::format("resume from iteration {} with:", plan.reached.iterations);
  return fmt::format("{}{}\n  {}\n", plan_text(plan), next,
                     next_command(plan.recommended.setting, arguments));
}

}  // namespace perfcast::workloads::paramserver
