#include "forecast/train_app.h"

#include <fmt/chrono.h>

#include "base/amount.h"
#include "base/files.h"
#include "base/local_time.h"
#include "forecast/drift/change.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "forecast/training/labels.h"
#include "forecast/training/training.h"

namespace perfcast::forecast {
namespace {

TrainingRuns current_runs(const TrainOptions& options, const base::Warn& warn) {
  const collector::Store store(options.store, warn);
  const std::string machine = store.machine_of(options.app, options.machine);
  std::vector<base::Run> runs = store.runs({options.app, machine});
  const auto is_outdated = [&](const base::Run& run) { return options.outdated_runs.contains(run.id); };
  if (const size_t count = std::erase_if(runs, is_outdated))
    warn(base::counted(count, "run is", "runs are") +
         " left out, as their study's inputs have changed since");
  return gather_runs(store, options.app, machine, std::move(runs));
}

// Takes the runs that the source has learnt from out of `runs`.
std::optional<models::Model> named_source(TrainingRuns& runs, const TrainOptions& options,
                                          const base::Warn& warn) {
  if (!options.from) return std::nullopt;
  models::Model source = find_source(*options.from, options.store, runs.app, runs.machine, warn);
  const size_t known = runs_known_to(source, runs);
  if (known == 0) return source;
  if (known == runs.runs.size()) {
    warn("the source has learnt from all of these runs, so it has nothing to add");
    return std::nullopt;
  }
  warn(fmt::format("the source has learnt from the first {} runs, so only the {} after them count as new",
                   known, runs.runs.size() - known));
  runs = runs_between(runs, known, runs.runs.size());
  return source;
}

// The store's last model has not seen the newest runs, so it shows best whether they differ.
std::vector<models::Model> shelved_witnesses(const TrainingRuns& runs, const TrainOptions& options) {
  const auto model = shelved_model(options.store, runs.app, runs.machine);
  return model ? std::vector{*model} : std::vector<models::Model>();
}

size_t first_trusted_run(const TrainingRuns& runs, const TrainOptions& options, const base::Warn& warn) {
  if (!options.since) return 0;
  if (*options.since != "auto") {
    const size_t first = first_run_since(runs, *options.since);
    if (first == 0) warn("no run is older than --since, so all count alike");
    return first;
  }
  const auto change = find_last_change(runs, shelved_witnesses(runs, options), options.seed);
  if (!change) warn("the runs show no change, so all count alike; --since also takes a run or a date");
  return change ? change->first : 0;
}

// Takes the runs before `first` out of `runs`, and returns their model.
models::Model train_older(TrainingRuns& runs, size_t first, uint64_t seed,
                          const std::optional<models::Model>& source) {
  const std::string moment = moment_of(runs.runs[first]);
  const TrainingRuns older = runs_between(runs, 0, first);
  const size_t needed = fewest_runs(source.has_value());
  if (const size_t count = count_successful(older.runs); count < needed) {
    throw base::Error(fmt::format("{} has only {} of the {} successful runs before {} that a source needs",
                                  runs.app, count, needed, moment),
                      "name a later run, or leave out --since");
  }
  models::Model model = train(older, seed, [](const std::string&) {}, source);
  runs = runs_between(runs, first, runs.runs.size());
  if (const size_t count = count_successful(runs.runs); count < fewest_runs(true)) {
    throw base::Error(fmt::format("{} has only {} of the {} successful runs from {} on that a model needs",
                                  runs.app, count, fewest_runs(true), moment),
                      "record more, or name an earlier run");
  }
  return model;
}

std::optional<IgnoredChange> hint_at_change(const TrainingRuns& runs, const models::Model& model,
                                            const TrainOptions& options, const base::Warn& warn) {
  std::vector<models::Model> witnesses = shelved_witnesses(runs, options);
  witnesses.push_back(model);
  const auto change = find_change(runs, witnesses, options.seed);
  if (!change) return std::nullopt;
  const base::Run& run = runs.runs[change->first];
  warn(fmt::format(
      "from {} on, runs take about {:.2g} times as long as before, and this model mixes both; to follow "
      "the change: perfcast train {} --since {:.8}",
      moment_of(run), change->ratio, runs.app, run.id));
  return IgnoredChange{run.id, change->ratio};
}

void write_model(const models::Model& model, const TrainOptions& options, const base::Warn& warn) {
  if (options.out) models::save_model(model, *options.out);
  if (options.keep_list) {
    std::string lines;
    for (const std::string& name : kept_names(model)) lines += name + "\n";
    base::write_file(*options.keep_list, lines);
  }
  try {
    shelve_model(model, options.store);
  } catch (const base::Error& fault) {
    if (!options.out) throw base::Error(fault.what(), "write the model elsewhere with --out FILE");
    warn(fault.what());
  }
}

}  // namespace

TrainedApp train_app(const TrainOptions& options, const base::Warn& warn) {
  TrainingRuns runs = current_runs(options, warn);
  TrainedApp trained{.cut_short = runs.runs.size() - count_successful(runs.runs),
                     .failed = runs.failed,
                     .labels = find_labels(runs.runs)};
  std::optional<models::Model> source = named_source(runs, options, warn);
  if (const size_t first = first_trusted_run(runs, options, warn); first > 0) {
    trained.since = runs.runs[first];
    source = train_older(runs, first, options.seed, source);
  }
  trained.model = train(runs, options.seed, warn, source);
  if (!options.since) trained.change = hint_at_change(runs, trained.model, options, warn);
  write_model(trained.model, options, warn);
  return trained;
}

bool leads_by_probe(const models::Model& model) {
  return model.by_probe && (!model.by_probe->sources.empty() || !model.by_parameters);
}

std::vector<std::string> kept_names(const models::Model& model) {
  std::vector<std::string> names;
  if (leads_by_probe(model)) {
    for (const auto& [name, place] : model.by_probe->features) names.push_back(name);
  } else {
    for (const models::Driver& driver : model.by_parameters->regression.drivers())
      names.push_back(driver.input);
  }
  return names;
}

std::string moment_of(const base::Run& run) {
  return fmt::format("run {:.8} ({:%F %R})", run.id, base::local_time(static_cast<time_t>(run.started)));
}

}  // namespace perfcast::forecast
