// A check's name is VERSION_PART_MODEL_STARTED_RUN_SIDE_LOGRATIO. Names of another version are passed over.
#include "forecast/drift/tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/files.h"
#include "collector/store/paths.h"
#include "collector/store/run_folder.h"
#include "collector/store/store.h"
#include "forecast/shelf/check_files.h"
#include "forecast/shelf/later_runs.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

constexpr int checks_version = 1;

std::string part_prefix(Part part) {
  return fmt::format("{}_{}_", checks_version, part == Part::probe ? "probe" : "parameters");
}

std::string model_prefix(const models::Model& model, Part part) {
  return fmt::format("{}{}_", part_prefix(part), fingerprint(*regression_of(model, part)));
}

void note(const fs::path& store, const models::Model& model, const base::Run& run,
          const collector::Timeline& timeline) {
  const fs::path folder = checks_folder(store, model);
  for (const Part part : {Part::parameters, Part::probe}) {
    const std::optional<Check> check = check_run(model, part, run, timeline);
    if (!check) continue;
    fs::create_directories(folder);
    const std::ofstream empty(folder / fmt::format("{}{:015.3f}_{}_{}_{:.3f}", model_prefix(model, part),
                                                   run.started, run.id, check->side, check->log_ratio));
  }
}

void tidy_and_warn(const fs::path& store, const models::Model& model, const base::Warn& warn) {
  bool warned = false;
  for (const Part part : {Part::probe, Part::parameters}) {
    if (!regression_of(model, part)) continue;
    keep_latest_checks(checks_folder(store, model), part_prefix(part), model_prefix(model, part),
                       watched_runs);
    const std::optional<Drift> drift = find_drift(store, model, part);
    if (drift && !warned) warn(describe_drift(model, part, *drift));
    warned |= drift.has_value();
  }
}

}  // namespace

void watch_run(const fs::path& store, const base::Run& run, const base::Warn& warn) noexcept try {
  const fs::path file = shelf_path(store, run.app, run.machine);
  if (!fs::is_regular_file(file)) return;
  const models::Model model = models::load_model(file);
  const fs::path folder = store / collector::store_paths::incoming / run.id;
  const base::Run ended = collector::read_run_file(folder).run;
  collector::Timeline timeline{ended.started};
  if (model.by_probe) {
    for (const fs::path& trace : collector::sample_trace_files(folder))
      collector::add_trace(timeline, base::read_file(trace));
  }
  note_later_runs(store, model, {&ended, 1});
  note(store, model, ended, timeline);
  tidy_and_warn(store, model, warn);
} catch (const std::exception&) {
  return;  // The run is stored, and `predict` reports a damaged model. Another command may have taken the run
           // in.
}

void watch_new_runs(const fs::path& store, const std::string& app, const std::string& machine,
                    const base::Warn& warn) noexcept try {
  const fs::path file = shelf_path(store, app, machine);
  if (!fs::is_regular_file(file)) return;
  const models::Model model = models::load_model(file);
  const auto written = std::chrono::file_clock::to_sys(fs::last_write_time(file)).time_since_epoch();
  const collector::Store database(store, warn);
  std::vector<base::Run> runs = database.runs({app, machine});
  std::erase_if(runs,
                [&](const base::Run& run) { return std::chrono::duration<double>(run.started) < written; });
  note_later_runs(store, model, runs);
  for (const base::Run& run : std::span(runs).last(std::min(runs.size(), watched_runs)))
    note(store, model, run, model.by_probe ? database.timeline(run) : collector::Timeline{});
  tidy_and_warn(store, model, warn);
} catch (const std::exception&) {
  return;  // As above.
}

std::optional<Drift> find_drift(const fs::path& store, const models::Model& model, Part part) {
  if (!regression_of(model, part)) return std::nullopt;
  const std::string prefix = model_prefix(model, part);
  std::vector<Check> checks;
  for (std::string name : check_names(checks_folder(store, model), prefix)) {
    std::ranges::replace(name, '_', ' ');
    std::string started;
    std::string run;
    Check check;
    if (std::istringstream(name.substr(prefix.size())) >> started >> run >> check.side >> check.log_ratio)
      checks.push_back(check);
  }
  return latest_drift(checks);
}

std::string describe_drift(const models::Model& model, Part part, const Drift& drift) {
  const std::string interval = fmt::format("the model's {:g}% interval{}", 100 * usual_confidence,
                                           !model.by_probe || !model.by_parameters ? ""
                                           : part == Part::probe                   ? " for probes"
                                                                                   : " for parameters");
  const std::string how = drift.side == 0
                              ? "outside " + interval
                              : fmt::format("{} {}, at about {:.2g} times the prediction",
                                            drift.side > 0 ? "above" : "below", interval, drift.ratio);
  // The runs behind a transferred model may be too few to be a source by themselves.
  const std::string flag =
      model.source ? fmt::format("--from {}@{}", model.app, model.machine) : "--since auto";
  return fmt::format("{} of the last {} runs of {} fell {}; to follow the change: perfcast train {} {}",
                     drift.outside, drift.runs, model.app, how, model.app, flag);
}

}  // namespace perfcast::forecast
