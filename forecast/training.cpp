#include "forecast/training.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "forecast/parameters.h"
#include "forecast/probe_training.h"

namespace perfcast::forecast {
namespace {

using collector::Run;
using collector::Status;

models::ParameterModel train_on_parameters(const std::vector<Run>& runs, uint64_t seed) {
  std::vector<models::Example> examples;
  std::map<std::string, std::optional<models::Value>> parameters;
  for (const Run& run : runs) {
    const auto& example = examples.emplace_back(
        models::Example{{inputs_from(run.params)}, *run.seconds, run.status == Status::timeout});
    parameters.insert(example.question.inputs.begin(), example.question.inputs.end());
  }
  for (auto& [name, fixed] : parameters) {
    for (const models::Example& example : examples) {
      const auto value = example.question.inputs.find(name);
      if (value == example.question.inputs.end() || fixed != value->second) fixed.reset();
    }
  }
  return {models::Regression::fit(examples, {.seed = seed}), parameters};
}

// Runs that the model cannot tell apart, though the user could.
bool commands_differ_unseen(const std::vector<Run>& runs) {
  std::map<collector::Params, std::set<std::vector<std::string>>> commands;
  for (const Run& run : runs) {
    if (!run.command.empty()) commands[run.params].insert(run.command);
  }
  return std::ranges::any_of(commands, [](const auto& same) { return same.second.size() > 1; });
}

}  // namespace

TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine) {
  TrainingRuns gathered{app, machine, store.runs({app, machine})};
  std::erase_if(gathered.runs,
                [](const Run& run) { return run.status != Status::ok && run.status != Status::timeout; });
  const size_t successful = std::ranges::count(gathered.runs, Status::ok, &Run::status);
  if (successful < models::minimum_examples) {
    throw base::Error(
        fmt::format("{} has {} successful run{} on {}, and a model needs {}", app, successful,
                    successful == 1 ? "" : "s", machine, models::minimum_examples),
        fmt::format("record more, of different sizes, with: perfcast run --app {} -- COMMAND", app));
  }
  for (const Run& run : gathered.runs)
    gathered.timelines.push_back(run.command.empty() ? collector::Timeline{} : store.timeline(run));
  return gathered;
}

models::Model train(const TrainingRuns& runs, uint64_t seed, const base::Warn& warn) {
  models::Model model{runs.app, runs.machine};
  model.by_probe = train_on_probes(runs, seed, warn);
  std::vector<Run> described = runs.runs;
  std::erase_if(described, [](const Run& run) { return run.params.empty(); });
  const size_t successful = std::ranges::count(described, Status::ok, &Run::status);
  if (successful < models::minimum_examples) {
    if (successful > 0) {
      warn(fmt::format("only {} successful runs have parameters, and a model of them needs {}", successful,
                       models::minimum_examples));
    }
    if (model.by_probe) return model;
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
  model.by_parameters = train_on_parameters(described, seed);
  return model;
}

}  // namespace perfcast::forecast
