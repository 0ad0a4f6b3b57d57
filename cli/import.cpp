#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/csv.h"
#include "collector/import.h"
#include "collector/naming.h"
#include "forecast/drift.h"

namespace perfcast::cli {
namespace {

class Import : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app that the rows measure");
    flags.required("FILE", file_,
                   "A CSV or TSV table with a header, plain or compressed; - for standard input");
    flags.choice("--format", format_, {"csv"}, "The file's format [csv]");
    flags.text("--time", "COLUMN", time_, "The column of measured seconds, empty for a failed run [time]");
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    const base::Table table = base::read_table(file_);
    const std::string machine = machine_ ? *machine_ : collector::default_machine();
    std::vector<collector::Run> rows = collector::runs_in(table, time_.value_or("time"));
    const size_t added = collector::import_runs(std::move(rows), app_, machine, store_, warn);
    if (added > 0) forecast::watch_new_runs(store_, app_, machine, warn);
    const size_t known = table.rows.size() - added;
    if (json_) {
      print_json({{"app", app_}, {"machine", machine}, {"added", added}, {"known", known}});
    } else {
      fmt::print("added {} run{} of {} on {}{}\n", added, added == 1 ? "" : "s", printable(app_),
                 printable(machine), known > 0 ? fmt::format("; the store had the other {}", known) : "");
    }
    return 0;
  }

 private:
  std::string app_;
  std::string file_;
  std::string format_;
  std::optional<std::string> time_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand import_command = {"import", "Add a table of measured times to the store",
                                             "perfcast import kripke timings.csv --machine stampede2",
                                             make<Import>};

}  // namespace perfcast::cli
