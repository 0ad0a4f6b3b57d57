#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/command/secrets.h"
#include "collector/formats/formats.h"
#include "collector/store/store.h"
#include "study/journal/objectives.h"
#include "study/space/candidates.h"

namespace perfcast::cli {
namespace {

class Export : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app whose runs to write");
    flags.choice("--format", format_, collector::export_formats(),
                 "The output's format; extrap is JSON Lines [csv]");
    flags.text("--time,--metric", "COLUMN", time_, "The name for the measured time [time]");
    flags.params(wanted_, "Write only the runs with this value");
    declare_store_flags(flags);
  }

  int run() override {
    std::vector<base::Run> runs = read();
    wanted_ = collector::masked(wanted_);
    std::erase_if(runs, [&](const base::Run& run) { return !study::has_values(run.params, wanted_); });
    if (runs.empty())
      throw base::BadInput(fmt::format("no run of {} has {}", app_, params_text(wanted_)),
                           "list them with: perfcast runs");
    const collector::RunObjectives objectives = study::objectives_of(runs, store_, warn);
    if (json_) {
      print_runs_json(runs, objectives);
    } else {
      fmt::print("{}", collector::format_runs(std::move(runs), format_, time_, warn, objectives));
    }
    return 0;
  }

 private:
  std::vector<base::Run> read() const {
    const collector::Store store(store_, warn);
    return store.runs({app_, store.machine_of(app_, machine_)});
  }

  std::string app_;
  std::string format_ = "csv";
  base::Params wanted_;
  std::string time_ = "time";
};

}  // namespace

constinit const Subcommand export_command = {
    "export", "Write an app's parameters and times as a table, for Extra-P or as T4",
    "perfcast export lulesh > timings.csv", make<Export>};

}  // namespace perfcast::cli
