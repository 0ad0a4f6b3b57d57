#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/formats/formats.h"
#include "collector/formats/time_unit.h"
#include "collector/import.h"
#include "collector/naming.h"
#include "forecast/drift.h"

namespace perfcast::cli {
namespace {

class Import : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app that the file measures");
    flags.required("FILE", file_,
                   "A table, Extra-P's input, T4 results or a Kernel Tuner cache; - for standard input");
    flags.choice("--format", format_, collector::import_formats(),
                 "The file's format [as its content shows]");
    flags.text("--time,--metric", "COLUMN", choices_.metric,
               "The column or metric of the measured time [time]");
    flags.text("--callpath", "PATH", choices_.callpath, "Of Extra-P's call paths, the one to read");
    flags.choice("--unit", unit_, {"s", "ms", "us", "ns"}, "The times' unit [the file's; for Extra-P, s]");
    flags.params(shared_, "A parameter that all these runs had, and the file lacks");
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    choices_.unit_power = collector::unit_power(unit_);
    auto [rows, named] = collector::read_runs_file(file_, format_, choices_, warn);
    for (const auto& [name, value] : shared_) {
      for (collector::Run& row : rows) {
        if (!row.params.emplace(name, value).second)
          throw base::BadInput(fmt::format("--param {}: the file has that parameter", name));
      }
    }
    const std::string machine = machine_ ? *machine_ : named.empty() ? collector::default_machine() : named;
    const size_t all = rows.size();
    const size_t added = collector::import_runs(std::move(rows), app_, machine, store_, warn);
    if (added > 0) forecast::watch_new_runs(store_, app_, machine, warn);
    const size_t known = all - added;
    if (json_) {
      print_json({{"app", app_}, {"machine", machine}, {"added", added}, {"known", known}});
    } else {
      fmt::print("added {} of {} on {}{}\n", counted(added, "run", "runs"), printable(app_),
                 printable(machine), known > 0 ? fmt::format("; the store had the other {}", known) : "");
    }
    return 0;
  }

 private:
  std::string app_;
  std::string file_;
  std::string format_;
  std::string unit_;
  collector::ImportChoices choices_;
  collector::Params shared_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand import_command = {"import", "Add times that were measured elsewhere to the store",
                                             "perfcast import kripke timings.csv --machine stampede2",
                                             make<Import>};

}  // namespace perfcast::cli
