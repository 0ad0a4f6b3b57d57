#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "study/upkeep/deletion.h"

namespace perfcast::cli {
namespace {

using study::Deletion;

class Delete : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.texts("RUN", options_.ids, "Runs to delete, each by the start of its id");
    flags.text("--app", "NAME", options_.selection.app, "Delete this app's runs, models and studies");
    flags.choice("--only", only_, {"runs", "models", "studies"}, "With --app: only these");
    flags.choice("--status", options_.status, {"ok", "failed", "timeout", "killed"},
                 "With --app: only such runs");
    flags.params(options_.params, "With --app: only the runs with this value");
    flags.flag("--yes", yes_, "With --app: do not ask");
    flags.flag("--dry-run", dry_run_, "Say what would be deleted, and delete nothing");
    flags.machine(options_.selection.machine);
    flags.store(options_.store);
    flags.json(json_);
  }

  int run() override {
    const bool picks_runs = !options_.status.empty() || !options_.params.empty();
    if (options_.ids.empty() == !options_.selection.app)
      throw base::BadInput(
          options_.ids.empty() ? "nothing to delete is named" : "both runs and --app are given",
          "name runs by their ids, or an app with --app NAME");
    if (!options_.selection.app && (picks_runs || !only_.empty()))
      throw base::BadInput("--only, --status and --param go with --app");
    if (picks_runs && !only_.empty() && only_ != "runs")
      throw base::BadInput("--status and --param choose runs, and not " + only_);
    if (picks_runs || !only_.empty()) {
      options_.runs = picks_runs || only_ == "runs";
      options_.models = only_ == "models";
      options_.studies = only_ == "studies";
    }
    const Deletion deletion = study::plan_deletion(options_, warn);
    study::AppsAndMachines stale;
    if (!dry_run_ && !deletion.empty()) {
      if (options_.selection.app && !yes_) confirm(deletion);
      stale = study::carry_out(deletion, options_.store, warn);
    }
    print(deletion, stale);
    return 0;
  }

 private:
  std::string summary(const Deletion& deletion) const {
    std::vector<std::string> parts;
    if (options_.runs) parts.push_back(counted(deletion.runs.size(), "run"));
    if (!options_.selection.app) return parts.front();
    if (options_.models) parts.push_back(counted(deletion.models.size(), "model"));
    if (options_.studies) parts.push_back(counted(deletion.studies.size(), "study", "studies"));
    if (!deletion.scans.empty()) parts.push_back(counted(deletion.scans.size(), "scan"));
    std::set<std::string> machines;
    for (const base::Run& run : deletion.runs) machines.insert(run.machine);
    if (options_.selection.machine) machines = {*options_.selection.machine};
    return printable(fmt::format("{} of {}{}{}", fmt::join(parts, ", "), *options_.selection.app,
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

  void print(const Deletion& deletion, const study::AppsAndMachines& stale) const {
    if (deletion.running > 0)
      warn(counted(deletion.running, "job is", "jobs are") + " still running, and will be stored");
    if (json_) {
      nlohmann::json said = {{"deleted", !dry_run_}, {"running", deletion.running}};
      said["runs"] = said["models"] = said["studies"] = said["scans"] = nlohmann::json::array();
      for (const base::Run& run : deletion.runs) said["runs"].push_back(run.id);
      for (const auto& file : deletion.models) said["models"].push_back(file.string());
      for (const study::StoredStudy& study : deletion.studies)
        said["studies"].push_back(study.folder.string());
      for (const auto& file : deletion.scans) said["scans"].push_back(file.string());
      return print_json(said);
    }
    fmt::print("{} {}\n", dry_run_ ? "would delete" : "deleted", summary(deletion));
    for (const auto& [app, machine] : stale) {
      fmt::print("  its model is as it was; renew it with: perfcast train {} --machine {}\n",
                 printable(base::shell_word(app)), printable(base::shell_word(machine)));
    }
  }

  study::DeleteOptions options_;
  std::string only_;
  bool yes_ = false;
  bool dry_run_ = false;
};

}  // namespace

constinit const Subcommand delete_command = {"delete", "Delete runs, or an app with its models and studies",
                                             "perfcast delete --app lulesh --status failed --dry-run",
                                             make<Delete>};

}  // namespace perfcast::cli
