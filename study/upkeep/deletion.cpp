#include "study/upkeep/deletion.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "collector/command/secrets.h"
#include "collector/store/store.h"
#include "forecast/history/history.h"
#include "forecast/scale/stored_scans.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "study/space/candidates.h"

namespace perfcast::study {
namespace {

// A shorter start could be a slip that happens to fit a run.
constexpr size_t shortest_id_to_delete = 6;

Deletion deletion_of_ids(const collector::Store& store, const DeleteOptions& options) {
  const std::vector<std::string> apps = store.apps();
  const std::vector<base::Run> running = store.running();
  std::map<std::string, base::Run> runs;
  for (const std::string& id : options.ids) {
    if (std::ranges::count(apps, id) > 0)
      throw base::BadInput(id + " is an app",
                           "delete it with: perfcast delete --app " + base::shell_word(id));
    if (id.size() < shortest_id_to_delete)
      throw base::BadInput(
          fmt::format("give at least {} characters of the id {}", shortest_id_to_delete, id));
    if (std::ranges::any_of(running, [&](const base::Run& job) { return job.id.starts_with(id); }))
      throw base::Error(fmt::format("run {} is still running", id), "let it end, or stop its job");
    const base::Run found = store.find(id);
    runs[found.id] = found;
  }
  Deletion deletion;
  for (const auto& [id, found] : runs) deletion.runs.push_back(found);
  return deletion;
}

Deletion deletion_of_app(const collector::Store& store, const DeleteOptions& options) {
  const std::string& app = *options.selection.app;
  Deletion deletion{store.runs(options.selection), forecast::stored_models(options.store, options.selection),
                    stored_studies(options.store, options.selection),
                    forecast::scan_files(options.store, options.selection)};
  // Unless an app has that name itself.
  if (const std::string objective = forecast::objective_name(app); !store.latest({objective})) {
    for (const auto& file : forecast::stored_models(options.store, {objective, options.selection.machine}))
      deletion.models.push_back(file);
  }
  deletion.running = std::ranges::count_if(store.running(), [&](const base::Run& job) {
    return job.app == app && job.machine == options.selection.machine.value_or(job.machine);
  });
  if (deletion.empty() && deletion.running == 0)
    store.machine_of(app, options.selection.machine);             // It throws.
  const base::Params values = collector::masked(options.params);  // as in the stored runs
  std::erase_if(deletion.runs, [&](const base::Run& run) {
    return !options.runs || (!options.status.empty() && name_of(run.status) != options.status) ||
           !has_values(run.params, values);
  });
  if (!options.models) deletion.models.clear();
  if (!options.studies) deletion.studies.clear();
  if (!options.studies) deletion.scans.clear();
  return deletion;
}

}  // namespace

Deletion plan_deletion(const DeleteOptions& options, const base::Warn& warn) {
  const collector::Store store(options.store, warn);
  Deletion deletion =
      options.selection.app ? deletion_of_app(store, options) : deletion_of_ids(store, options);
  for (const StoredStudy& study : deletion.studies) check_idle(study);
  return deletion;
}

// Files go first, as on a full disk the database needs their room.
AppsAndMachines carry_out(const Deletion& deletion, const std::filesystem::path& store,
                          const base::Warn& warn) {
  for (const StoredStudy& study : deletion.studies) remove_study(study);
  for (const auto& file : deletion.models) forecast::remove_model(file);
  for (const auto& file : deletion.scans) forecast::remove_scan(file);
  if (deletion.runs.empty()) return {};
  collector::Store(store, warn).remove(deletion.runs);
  forecast::forget_checks(store, deletion.runs);
  forecast::forget_history(store, deletion.runs);
  AppsAndMachines stale;
  for (const base::Run& run : deletion.runs) stale.emplace(run.app, run.machine);
  std::erase_if(stale, [&](const auto& names) {
    return forecast::stored_models(store, {names.first, names.second}).empty();
  });
  return stale;
}

}  // namespace perfcast::study
