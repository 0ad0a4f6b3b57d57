#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/formats/formats.h"
#include "collector/store/import.h"
#include "forecast/drift/tally.h"

namespace perfcast::cli {
namespace {

class Import : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app that the file measures");
    flags.required("FILE", file_,
                   "A table, or a file of Extra-P, hyperfine, T4 or Kernel Tuner; - for standard input");
    flags.choice("--format", format_, collector::import_formats(),
                 "The file's format [as its content shows]");
    flags.text("--time,--metric", "COLUMN", metric_, "The column or metric of the measured time [time]");
    flags.text("--callpath", "PATH", callpath_, "Of Extra-P's call paths, the one to read");
    flags.text("--unit", "UNIT", unit_, "The times' unit: ns, us, ms, s, min, h or d [the file's, else s]");
    flags.text("--columns", "A,B,...", columns_, "The parameters [all columns but results, ids and dates]");
    flags.params(shared_, "A parameter that all these runs had, and the file lacks");
    declare_store_flags(flags);
  }

  int run() override {
    collector::ImportChoices choices = collector::choices_from(metric_, unit_, columns_);
    choices.callpath = callpath_;
    choices.shared = shared_;
    collector::Imported file = collector::read_runs_file(file_, format_, choices, warn);
    const std::string machine = machine_               ? *machine_
                                : file.machine.empty() ? collector::default_machine()
                                                       : file.machine;
    const std::string time_note = file.time_note;
    const size_t all = file.runs.size();
    const size_t failed = file.runs.count(base::Status::failed);
    const size_t bounds = all - failed - file.runs.count(base::Status::ok);
    const size_t added = collector::import_runs(std::move(file), app_, machine, store_, warn);
    if (added > 0) forecast::watch_new_runs(store_, app_, machine, warn);
    const size_t known = all - added;
    if (json_) {
      print_json({{"app", app_},
                  {"machine", machine},
                  {"added", added},
                  {"known", known},
                  {"lower_bounds", bounds},
                  {"failed", failed}});
    } else {
      fmt::print("added {} of {} on {}{}\n", counted(added, "run"), printable(app_), printable(machine),
                 known > 0 ? fmt::format("; the store had the other {}", known) : "");
      if (!time_note.empty()) fmt::print("  {}\n", printable(time_note));
      if (bounds > 0)
        fmt::print("  {} stopped early: the time is a lower bound\n",
                   counted(bounds, "run was", "runs were"));
      if (failed > 0)
        fmt::print("  {} no time\n", counted(failed, "run failed and has", "runs failed and have"));
    }
    return 0;
  }

 private:
  std::string app_;
  std::string file_;
  std::string format_;
  std::optional<std::string> metric_;
  std::optional<std::string> callpath_;
  std::optional<std::string> unit_;
  std::optional<std::string> columns_;
  base::Params shared_;
};

}  // namespace

constinit const Subcommand import_command = {"import", "Add times that were measured elsewhere to the store",
                                             "perfcast import kripke timings.csv --machine stampede2",
                                             make<Import>};

}  // namespace perfcast::cli
