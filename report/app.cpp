#include "report/app.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "forecast/estimate/inputs.h"
#include "forecast/history/history.h"
#include "forecast/parameters/examples.h"
#include "forecast/scale/stored_scans.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/training/probe_examples.h"
#include "forecast/training/training.h"

namespace perfcast::report {
namespace {

// Reading a run's profile or its traces takes milliseconds, so only so many are read, spread over all runs.
constexpr size_t most_read_runs = 100;
// The run that is looked at closely is the longest of so many latest: it is of today's build, and no toy.
constexpr size_t close_up_candidates = 20;

using RunPlaces = std::map<std::string, size_t>;  // among the app's runs, by their ids

Dataset parameter_dataset(const RunPlaces& places, const std::vector<base::Run>& runs, uint64_t seed) {
  const std::vector<base::Run> described = forecast::described_runs(runs);
  Dataset dataset{.examples = forecast::parameter_examples(described), .options = {.seed = seed}};
  for (const base::Run& run : described) dataset.runs.push_back(places.at(run.id));
  return dataset;
}

Dataset probe_dataset(const RunPlaces& places, const forecast::TrainingRuns& traced, uint64_t seed,
                      const models::ProbeModel* stored) {
  // With a stored model, the runs are seen at its main loop. What `train` would warn of is no news here.
  auto seen = forecast::probe_examples(traced, seed, [](const std::string&) {}, stored);
  if (!seen) return {};
  Dataset dataset{.examples = std::move(seen->examples), .options = seen->options};
  for (const std::string& id : seen->run_ids) dataset.runs.push_back(places.at(id));
  for (const std::string& input : dataset.options.preferred) {
    const std::string place = forecast::place_of(&seen->model, input);
    dataset.names[input] = {forecast::describe_input(input, place), place};
    const auto meant = forecast::ProbeInput::named(input);
    if (meant.is_timing() || (place.empty() && meant.kind != forecast::InputKind::ranks))
      dataset.symptoms.insert(input);
  }
  if (stored && stored->point.main_loop == seen->model.point.main_loop) dataset.stored = stored->regression;
  return dataset;
}

std::optional<size_t> close_up_run(const collector::Store& store, const AppData& app,
                                   const std::optional<std::string>& id) {
  if (id) {
    const auto named = std::ranges::find(app.runs, store.find(*id).id, &base::Run::id);
    if (named != app.runs.end()) return named - app.runs.begin();
    throw base::BadInput(fmt::format("run {} is not one of {} on {}", *id, app.name, app.machine),
                         "list them with: perfcast runs " + app.name);
  }
  std::vector<size_t> latest;
  for (size_t index = app.runs.size(); index-- > 0 && latest.size() < close_up_candidates;) {
    if (app.ranks[index] > 0) latest.push_back(index);
  }
  if (latest.empty()) return std::nullopt;
  return std::ranges::max(latest, {}, [&](size_t index) {
    return std::pair(app.runs[index].status == base::Status::ok, app.runs[index].seconds);
  });
}

forecast::TrainingRuns read_store(AppData& app, const ReportOptions& options, const base::Warn& warn) {
  const collector::Store store(options.store, warn);
  app.machine = store.machine_of(app.name, options.machine);
  const std::map<std::string, int> ranks = store.ranks({app.name, app.machine});
  std::vector<size_t> recorded;
  std::vector<base::Run> runs = store.runs({app.name});
  study::drop_outdated(runs, options.store, app.name);
  for (base::Run& run : runs) {
    if (run.machine == app.machine) {
      if (!run.command.empty() && forecast::has_a_time(run)) recorded.push_back(app.runs.size());
      app.ranks.push_back(ranks.at(run.id));
    }
    (run.machine == app.machine ? app.runs : app.elsewhere).push_back(std::move(run));
  }
  std::vector<base::Run> sample;
  for (const size_t index : base::evenly_chosen(recorded, most_read_runs)) {
    const base::Run& run = sample.emplace_back(app.runs[index]);
    if (run.status == base::Status::ok) app.sample.push_back({index, store.profile(run)});
  }
  if (const auto index = close_up_run(store, app, options.close_up))
    app.close_up = {*index, store.profile(app.runs[*index])};
  return forecast::gather_runs(store, app.name, app.machine, std::move(sample));
}

std::optional<models::Model> stored_model(const AppData& app, const ReportOptions& options,
                                          const base::Warn& warn) {
  const std::filesystem::path path = forecast::shelf_path(options.store, app.name, app.machine);
  if (!std::filesystem::exists(path)) return std::nullopt;
  try {
    return models::load_model(path);
  } catch (const base::Error& fault) {
    warn(fmt::format("the report does without the stored model: {}", fault.what()));
    return std::nullopt;
  }
}

}  // namespace

AppData gather_app(const ReportOptions& options, const base::Warn& warn) {
  // Without --machine it may be of any, as a scan in batch jobs bears the name of the node that sent them.
  AppData app{.name = options.app,
              .scan = forecast::latest_scan(options.store, {options.app, options.machine})};
  if (app.scan && !collector::Store(options.store, warn).latest({options.app, options.machine})) {
    app.machine = app.scan->machine;
    return app;
  }
  const forecast::TrainingRuns traced = read_store(app, options, warn);
  app.scores = forecast::stored_scores(options.store, {app.name, app.machine});
  app.studies = study::read_records(options.store, app.name, warn);
  const std::optional<models::Model> model = stored_model(app, options, warn);
  RunPlaces places;
  for (size_t place = 0; place < app.runs.size(); ++place) places.emplace(app.runs[place].id, place);
  app.by_parameters = parameter_dataset(places, app.runs, options.seed);
  app.by_probe =
      probe_dataset(places, traced, options.seed, model && model->by_probe ? &*model->by_probe : nullptr);
  if (model) {
    if (model->by_parameters) app.by_parameters.stored = model->by_parameters->regression;
    if (places.contains(model->last_run)) app.first_untrained = places.at(model->last_run) + 1;
  }
  return app;
}

}  // namespace perfcast::report
