#include <fmt/core.h>

#include <array>

#include "base/duration.h"
#include "base/local_time.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/store/store.h"
#include "study/journal/objectives.h"

namespace perfcast::cli {
namespace {

// fmt would go through a stream for each.
std::string minute_text(double seconds_since_1970) {
  const std::tm local = base::local_time(static_cast<time_t>(seconds_since_1970));
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R", &local)};
}

std::string objectives_text(const collector::RunObjectives& objectives, const std::string& id) {
  const auto own = objectives.find(id);
  if (own == objectives.end()) return "";
  base::Params shown;
  for (const auto& [name, value] : own->second) shown[name] = fmt::format("{:.6g}", value);
  return params_text(shown);
}

class Runs : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("APP", "", app_, "List only this app's runs");
    declare_store_flags(flags);
  }

  int run() override {
    const std::vector<base::Run> runs = collector::Store(store_, warn).runs({app_, machine_});
    const collector::RunObjectives objectives = study::objectives_of(runs, store_, warn);
    if (json_) {
      print_runs_json(runs, objectives);
    } else if (runs.empty()) {
      fmt::print("no runs in {}; record one with: perfcast run -- COMMAND\n", store_.string());
    } else {
      std::vector<std::vector<std::string>> rows = {
          {"run", "started", "app", "machine", "status", "time", "parameters"}};
      rows.reserve(runs.size() + 1);
      for (const base::Run& run : runs) {
        rows.push_back({run.id.substr(0, 8), minute_text(run.started), run.app, run.machine,
                        std::string(name_of(run.status)),
                        run.seconds ? base::format_duration(*run.seconds) : "", params_text(run.params)});
        if (!objectives.empty()) rows.back().push_back(objectives_text(objectives, run.id));
      }
      if (!objectives.empty()) rows.front().emplace_back("objectives");
      print_columns(rows, objectives.empty() ? "lllllrl" : "lllllrll");
    }
    return 0;
  }

 private:
  std::optional<std::string> app_;
};

}  // namespace

constinit const Subcommand runs_command = {"runs", "List the recorded runs, oldest first",
                                           "perfcast runs lulesh", make<Runs>};

}  // namespace perfcast::cli
