#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/csv.h"
#include "collector/store.h"

namespace perfcast::cli {
namespace {

class Export : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", app_, "The app whose runs to write");
    flags.choice("--format", format_, {"csv"}, "The output's format [csv]");
    flags.text("--time", "COLUMN", time_, "The name for the column of seconds [time]");
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    const std::vector<collector::Run> runs = read();
    if (json_) {
      print_json(json_of(runs));
    } else {
      fmt::print("{}", base::format_csv(collector::table_of(runs, time_.value_or("time"))));
    }
    return 0;
  }

 private:
  std::vector<collector::Run> read() const {
    const collector::Store store(store_, warn);
    return store.runs({app_, store.machine_of(app_, machine_)});
  }

  std::string app_;
  std::string format_;
  std::optional<std::string> time_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand export_command = {"export", "Write an app's parameters and times as a table",
                                             "perfcast export lulesh > timings.csv", make<Export>};

}  // namespace perfcast::cli
