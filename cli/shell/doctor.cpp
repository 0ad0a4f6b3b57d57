#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/installation.h"

namespace perfcast::cli {
namespace {

class Doctor : public StoreCommand {
 public:
  void declare(Flags& flags) override { declare_store_flags(flags); }

  int run() override {
    const std::vector<collector::InstallationCheck> checks = collector::check_installation(store_);
    const std::string machine = machine_ ? *machine_ : collector::default_machine();
    if (json_) {
      nlohmann::json list = nlohmann::json::array();
      for (const auto& check : checks) {
        list.push_back({{"name", check.name},
                        {"ok", check.ok},
                        {"required", check.required},
                        {"detail", check.detail},
                        {"fix", check.fix}});
      }
      print_json({{"version", PERFCAST_VERSION}, {"machine", machine}, {"checks", list}});
    } else {
      fmt::print("perfcast {} on {}\n\n", PERFCAST_VERSION, printable(machine));
      std::vector<std::vector<std::string>> rows;
      for (const auto& check : checks) {
        rows.push_back({check.ok ? "ok" : check.required ? "BROKEN" : "missing", check.name, check.detail});
        if (!check.ok) rows.push_back({"", "", check.fix});
      }
      print_columns(rows, "lll");
    }
    return std::ranges::any_of(checks, [](const auto& check) { return check.required && !check.ok; }) ? 1 : 0;
  }
};

}  // namespace

constinit const Subcommand doctor_command = {
    "doctor", "Say what is installed, what is missing and how to get it", "perfcast doctor", make<Doctor>};

}  // namespace perfcast::cli
