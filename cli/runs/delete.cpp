#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/command/secrets.h"
#include "collector/store/store.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "study/journal/stored_studies.h"
#include "study/space/candidates.h"

namespace perfcast::cli {
namespace {

// A shorter start could be a slip that happens to fit a run.
constexpr size_t shortest_id_to_delete = 6;

struct Deletion {
  std::vector<base::Run> runs;
  std::vector<std::filesystem::path> models;
  std::vector<study::StoredStudy> studies;
  size_t running = 0;

  bool empty() const { return runs.empty() && models.empty() && studies.empty(); }
};

class Delete : public Command {
 public:
  void declare(Flags& flags) override {
    flags.texts("RUN", ids_, "Runs to delete, each by the start of its id");
    flags.text("--app", "NAME", selection_.app, "Delete this app's runs, models and studies");
    flags.choice("--only", only_, {"runs", "models", "studies"}, "With --app: only these");
    flags.choice("--status", status_, {"ok", "failed", "timeout", "killed"}, "With --app: only such runs");
    flags.params(params_, "With --app: only the runs with this value");
    flags.flag("--yes", yes_, "With --app: do not ask");
    flags.flag("--dry-run", dry_run_, "Say what would be deleted, and delete nothing");
    flags.machine(selection_.machine);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    params_ = collector::masked(params_);  // as in the stored runs
    const bool picks_runs = !status_.empty() || !params_.empty();
    if (ids_.empty() == !selection_.app)
      throw base::BadInput(ids_.empty() ? "nothing to delete is named" : "both runs and --app are given",
                           "name runs by their ids, or an app with --app NAME");
    if (!selection_.app && (picks_runs || !only_.empty()))
      throw base::BadInput("--only, --status and --param go with --app");
    if (picks_runs && !only_.empty() && only_ != "runs")
      throw base::BadInput("--status and --param choose runs, and not " + only_);
    if (picks_runs) only_ = "runs";

    // The store is closed while the user is asked, and runs that arrive meanwhile stay.
    const Deletion deletion = selection_.app ? of_app() : of_ids();
    for (const study::StoredStudy& study : deletion.studies) study::check_idle(study);
    if (!dry_run_ && !deletion.empty()) {
      if (selection_.app && !yes_) confirm(deletion);
      carry_out(deletion);
    }
    print(deletion);
    return 0;
  }

 private:
  bool takes(const char* kind) const { return only_.empty() || only_ == kind; }

  Deletion of_ids() const {
    const collector::Store store(store_, warn);
    const std::vector<std::string> apps = store.apps();
    const std::vector<base::Run> running = store.running();
    std::map<std::string, base::Run> runs;
    for (const std::string& id : ids_) {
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

  Deletion of_app() const {
    const std::string& app = *selection_.app;
    const collector::Store store(store_, warn);
    Deletion deletion{store.runs(selection_), forecast::stored_models(store_, selection_),
                      study::stored_studies(store_, selection_)};
    // Unless an app has that name itself.
    if (const std::string objective = forecast::objective_name(app); !store.latest({objective})) {
      for (const auto& file : forecast::stored_models(store_, {objective, selection_.machine}))
        deletion.models.push_back(file);
    }
    deletion.running = std::ranges::count_if(store.running(), [&](const base::Run& job) {
      return job.app == app && job.machine == selection_.machine.value_or(job.machine);
    });
    if (deletion.empty() && deletion.running == 0) store.machine_of(app, selection_.machine);  // It throws.
    std::erase_if(deletion.runs, [&](const base::Run& run) {
      return !takes("runs") || (!status_.empty() && name_of(run.status) != status_) ||
             !study::has_values(run.params, params_);
    });
    if (!takes("models")) deletion.models.clear();
    if (!takes("studies")) deletion.studies.clear();
    return deletion;
  }

  std::string summary(const Deletion& deletion) const {
    std::vector<std::string> parts;
    if (takes("runs")) parts.push_back(counted(deletion.runs.size(), "run"));
    if (!selection_.app) return parts.front();
    if (takes("models")) parts.push_back(counted(deletion.models.size(), "model"));
    if (takes("studies")) parts.push_back(counted(deletion.studies.size(), "study", "studies"));
    std::set<std::string> machines;
    for (const base::Run& run : deletion.runs) machines.insert(run.machine);
    if (selection_.machine) machines = {*selection_.machine};
    return printable(fmt::format("{} of {}{}{}", fmt::join(parts, ", "), *selection_.app,
                                 machines.empty() ? "" : " on ", fmt::join(machines, " and ")));
  }

  void confirm(const Deletion& deletion) const {
    if (!isatty(STDIN_FILENO))
      throw base::BadInput(fmt::format("this would delete {} for good", summary(deletion)),
                           "add --yes to do so");
    std::fprintf(stderr, "Delete %s for good? [y/N] ", summary(deletion).c_str());
    std::string answer;
    std::getline(std::cin, answer);
    if (answer != "y" && answer != "Y" && answer != "yes") throw base::Error("nothing was deleted");
  }

  // Files go first, as on a full disk the database needs their room.
  void carry_out(const Deletion& deletion) const {
    for (const study::StoredStudy& study : deletion.studies) study::remove_study(study);
    for (const auto& file : deletion.models) forecast::remove_model(file);
    if (deletion.runs.empty()) return;
    collector::Store(store_, warn).remove(deletion.runs);
    forecast::forget_checks(store_, deletion.runs);
  }

  void print(const Deletion& deletion) const {
    if (deletion.running > 0)
      warn(counted(deletion.running, "job is", "jobs are") + " still running, and will be stored");
    if (json_) {
      nlohmann::json said = {{"deleted", !dry_run_}, {"running", deletion.running}};
      said["runs"] = said["models"] = said["studies"] = nlohmann::json::array();
      for (const base::Run& run : deletion.runs) said["runs"].push_back(run.id);
      for (const auto& file : deletion.models) said["models"].push_back(file.string());
      for (const study::StoredStudy& study : deletion.studies)
        said["studies"].push_back(study.folder.string());
      return print_json(said);
    }
    fmt::print("{} {}\n", dry_run_ ? "would delete" : "deleted", summary(deletion));
    std::set<std::pair<std::string, std::string>> taught;
    for (const base::Run& run : deletion.runs) taught.emplace(run.app, run.machine);
    for (const auto& [app, machine] : taught) {
      if (dry_run_ || forecast::stored_models(store_, {app, machine}).empty()) continue;
      fmt::print("  its model is as it was; renew it with: perfcast train {} --machine {}\n",
                 printable(base::shell_word(app)), printable(base::shell_word(machine)));
    }
  }

  std::vector<std::string> ids_;
  collector::Selection selection_;
  std::string only_;
  std::string status_;
  base::Params params_;
  std::filesystem::path store_;
  bool yes_ = false;
  bool dry_run_ = false;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand delete_command = {"delete", "Delete runs, or an app with its models and studies",
                                             "perfcast delete --app lulesh --status failed --dry-run",
                                             make<Delete>};

}  // namespace perfcast::cli
