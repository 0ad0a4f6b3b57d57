#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "study/upkeep/merging.h"

namespace perfcast::cli {
namespace {

class Merge : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("OTHER", options_.other, "The store to copy from, which stays as it is");
    flags.flag("--dry-run", options_.dry_run, "Say what would be added, and add nothing");
    flags.store(options_.store);
    flags.json(json_);
  }

  int run() override {
    const auto [runs, models, studies, running] = study::merge_stores(options_, warn);
    nlohmann::json said = {{"merged", !options_.dry_run}, {"running", running}};
    std::vector<std::string> clashes;
    std::vector<std::string> left;
    for (const auto& [name, part] : {std::pair{"runs", runs}, {"models", models}, {"studies", studies}}) {
      said[name] = {{"added", part.added}, {"known", part.known}};
      clashes.insert(clashes.end(), part.clashes.begin(), part.clashes.end());
      left.insert(left.end(), part.left.begin(), part.left.end());
    }
    if (running > 0)
      warn(fmt::format("{} still running in {}; merge again later", counted(running, "job is", "jobs are"),
                       options_.other));
    if (json_) {
      said.update({{"clashes", clashes}, {"left", left}});
      print_json(said);
    } else {
      const size_t known = runs.known + models.known + studies.known;
      fmt::print("{} {}, {} and {}{}\n", options_.dry_run ? "would add" : "added", counted(runs.added, "run"),
                 counted(models.added, "model"), counted(studies.added, "study", "studies"),
                 known > 0 ? fmt::format("; the store had the other {}", known) : "");
      for (const std::string& clash : clashes) fmt::print("  {}\n", printable(clash));
    }
    for (const std::string& reason : left) report_error(reason + "; it is not merged", "");
    return left.empty() ? 0 : 1;
  }

 private:
  study::MergeOptions options_;
};

}  // namespace

constinit const Subcommand merge_command = {"merge",
                                            "Add another store's runs, models and studies to this one",
                                            "perfcast merge ../colleague/.perfcast", make<Merge>};

}  // namespace perfcast::cli
