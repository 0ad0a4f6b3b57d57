#include "forecast/training/training.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/amount.h"
#include "collector/command/count_names.h"
#include "forecast/parameters/examples.h"
#include "forecast/training/labels.h"
#include "forecast/training/memory_training.h"
#include "forecast/training/probe_training.h"
#include "forecast/training/source.h"
#include "models/regression/counts.h"

namespace perfcast::forecast {
namespace {

using base::Run;
using base::Status;

std::vector<std::string> counts_of(const TrainingRuns& runs) {
  return runs.are_times ? collector::usual_counts(base::parameter_names(runs.runs))
                        : std::vector<std::string>();
}

// Three counts of one problem make a model of its scaling.
bool is_scaling_study(const TrainingRuns& runs) {
  return models::form_a_ladder(parameter_examples(described_runs(runs.runs)), counts_of(runs));
}

models::ParameterModel train_on_parameters(const std::vector<Run>& runs,
                                           const std::vector<std::string>& counts, uint64_t seed,
                                           const models::ParameterModel* source) {
  const std::vector<models::Example> examples = parameter_examples(runs);
  std::map<std::string, std::optional<models::Value>> parameters;
  for (const models::Example& example : examples)
    parameters.insert(example.question.inputs.begin(), example.question.inputs.end());
  for (auto& [name, fixed] : parameters) {
    for (const models::Example& example : examples) {
      const auto value = example.question.inputs.find(name);
      if (value == example.question.inputs.end() || fixed != value->second) fixed.reset();
    }
  }
  if (!source && count_successful(runs) < models::minimum_examples)
    return {models::fit_ladder(examples, counts), parameters};
  if (!source)
    return {models::with_scaling(models::Regression::fit(examples, {.seed = seed}), examples, counts),
            parameters};
  const models::Regression regression = models::Regression::fit(examples, {.seed = seed}, source->regression);
  // The source may know the effect of a parameter that the few new runs left alone.
  for (const models::Driver& driver : regression.drivers()) parameters[driver.input].reset();
  return {models::with_scaling(regression, examples, counts), parameters};
}

// Runs that the model cannot tell apart, though the user could.
bool commands_differ_unseen(const std::vector<Run>& runs) {
  std::map<base::Params, std::set<std::vector<std::string>>> commands;
  for (const Run& run : runs) {
    if (!run.command.empty()) commands[run.params].insert(run.command);
  }
  return std::ranges::any_of(commands, [](const auto& same) { return same.second.size() > 1; });
}

void check_enough(const TrainingRuns& runs, bool has_source) {
  const size_t successful = count_successful(runs.runs);
  if (successful >= fewest_runs(has_source) || is_scaling_study(runs)) return;
  const std::vector<std::string> counts = counts_of(runs);
  throw base::Error(
      fmt::format(
          "{} has {} on {}, and a model {}needs {}{}", runs.app, base::counted(successful, "successful run"),
          runs.machine, has_source ? "with a source " : "", fewest_runs(has_source),
          has_source || counts.empty()
              ? ""
              : fmt::format(", or {} that differ in {} alone", models::minimum_counts, counts.front())),
      fmt::format(
          "record more, of different sizes, with: perfcast sweep STUDY.toml, or perfcast run --app {} -- "
          "COMMAND{}",
          runs.app,
          successful < fewest_runs(true) ? "" : "; or start from another machine's model with --from MODEL"));
}

std::optional<models::ParameterModel> train_parameter_part(const TrainingRuns& runs, bool has_probe,
                                                           uint64_t seed, const base::Warn& warn,
                                                           const models::ParameterModel* source) {
  const size_t fewest = fewest_runs(source != nullptr);
  std::vector<Run> described = described_runs(runs.runs);
  if (const size_t successful = count_successful(described); successful < fewest && !is_scaling_study(runs)) {
    if (successful > 0)
      warn(fmt::format("only {} successful runs have parameters, and a model of them needs {}", successful,
                       fewest));
    if (has_probe) return std::nullopt;
    described = runs.runs;
  } else if (described.size() < runs.runs.size()) {
    warn(fmt::format("{} runs have no parameters, and the model of parameters leaves them out",
                     runs.runs.size() - described.size()));
  }
  if (commands_differ_unseen(described)) {
    warn(
        "some runs have different commands but the same parameters; say what differs with --param, or give "
        "each an --app");
  }
  return train_on_parameters(described, counts_of(runs), seed, source);
}

std::optional<models::MemoryModel> train_memory_on_parameters(const TrainingRuns& runs, uint64_t seed) {
  std::vector<Run> described = described_runs(runs.runs);
  if (described.empty()) described = runs.runs;
  std::vector<std::string> ids;
  std::ranges::transform(described, std::back_inserter(ids), &Run::id);
  return train_memory(parameter_examples(described), ids, runs.peaks, {.seed = seed});
}

}  // namespace

size_t count_successful(const std::vector<Run>& runs) {
  return std::ranges::count(runs, Status::ok, &Run::status);
}

std::vector<Run> described_runs(std::vector<Run> runs) {
  std::erase_if(runs, std::not_fn(has_a_time));
  drop_labels(runs);
  std::erase_if(runs, [](const Run& run) { return run.params.empty(); });
  return runs;
}

TrainingRuns plain_runs(const std::string& app, const std::string& machine, std::vector<Run> runs) {
  const size_t failed = std::erase_if(runs, std::not_fn(has_a_time));
  const size_t count = runs.size();
  return {app, machine, std::move(runs), std::vector<collector::Timeline>(count), {}, failed};
}

TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine) {
  return gather_runs(store, app, machine, store.runs({app, machine}));
}

TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine,
                         std::vector<base::Run> runs) {
  TrainingRuns gathered = plain_runs(app, machine, std::move(runs));
  for (size_t index = 0; index < gathered.runs.size(); ++index) {
    const Run& run = gathered.runs[index];
    if (run.command.empty()) continue;
    gathered.timelines[index] = store.timeline(run);
    if (const auto peak = measured_memory(store.profile(run), true)) gathered.peaks[run.id] = *peak;
  }
  return gathered;
}

models::Model train(TrainingRuns runs, uint64_t seed, const base::Warn& warn,
                    const std::optional<models::Model>& source) {
  check_enough(runs, source.has_value());
  const std::set<std::string> labels = drop_labels(runs.runs);
  const std::set<std::string> names = base::parameter_names(runs.runs);
  const bool by_parameters = source && shares_parameters(*source, names);
  const bool by_probe = source && source->by_probe && shares_features(*source->by_probe, runs);
  if (source && !by_parameters && !by_probe) throw nothing_in_common(*source, names);

  models::Model model{runs.app, runs.machine};
  model.last_run = runs.runs.back().id;
  if (source) model.source = {source->app, source->machine};
  model.by_probe = train_on_probes(runs, seed, warn, by_probe ? &*source->by_probe : nullptr);
  if (!model.by_probe) check_enough(runs, by_parameters);
  model.by_parameters = train_parameter_part(runs, model.by_probe && !model.by_probe->sources.empty(), seed,
                                             warn, by_parameters ? &*source->by_parameters : nullptr);
  if (model.by_parameters) model.by_parameters->memory = train_memory_on_parameters(runs, seed);
  for (const std::string& label : model.by_parameters ? labels : std::set<std::string>())
    model.by_parameters->parameters.try_emplace(label);
  return model;
}

}  // namespace perfcast::forecast
