#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "collector/store/folder.h"
#include "collector/store/store.h"
#include "forecast/shelf/stored_models.h"
#include "study/journal/stored_studies.h"

namespace perfcast::cli {
namespace {

class Merge : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("OTHER", other_, "The store to copy from, which stays as it is");
    flags.flag("--dry-run", dry_run_, "Say what would be added, and add nothing");
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    check_folders();
    const collector::Merged runs = merge_runs();
    const collector::Merged models = forecast::merge_models(other_, store_, dry_run_);
    const collector::Merged studies = study::merge_studies(other_, store_, dry_run_);
    nlohmann::json said = {{"merged", !dry_run_}, {"running", running_}};
    std::vector<std::string> clashes;
    std::vector<std::string> left;
    for (const auto& [name, part] : {std::pair{"runs", runs}, {"models", models}, {"studies", studies}}) {
      said[name] = {{"added", part.added}, {"known", part.known}};
      clashes.insert(clashes.end(), part.clashes.begin(), part.clashes.end());
      left.insert(left.end(), part.left.begin(), part.left.end());
    }
    if (running_ > 0)
      warn(fmt::format("{} still running in {}; merge again later", counted(running_, "job is", "jobs are"),
                       other_));
    if (json_) {
      said.update({{"clashes", clashes}, {"left", left}});
      print_json(said);
    } else {
      const size_t known = runs.known + models.known + studies.known;
      fmt::print("{} {}, {} and {}{}\n", dry_run_ ? "would add" : "added", counted(runs.added, "run"),
                 counted(models.added, "model"), counted(studies.added, "study", "studies"),
                 known > 0 ? fmt::format("; the store had the other {}", known) : "");
      for (const std::string& clash : clashes) fmt::print("  {}\n", printable(clash));
    }
    for (const std::string& reason : left) report_error(reason + "; it is not merged", "");
    return left.empty() ? 0 : 1;
  }

 private:
  void check_folders() const {
    namespace fs = std::filesystem;
    const fs::path other = other_;
    std::error_code failure;
    const auto holds = [&](const char* name) { return fs::exists(other / name, failure); };
    if (!holds("runs.db") && !holds("incoming") && !holds("studies") &&
        forecast::stored_models(other, {}).empty()) {
      throw base::BadInput(other_ + " is no store", holds(".perfcast")
                                                        ? "name " + (other / ".perfcast").string()
                                                        : "name its folder, such as ../other/.perfcast");
    }
    if (fs::equivalent(other, store_, failure))
      throw base::BadInput(other_ + " is this store", "name the one to merge into with --store");
    if (dry_run_) return;
    failure = collector::make_store(store_);
    if (failure) throw base::Error(fmt::format("cannot make {}: {}", store_.string(), failure.message()));
  }

  collector::Merged merge_runs() {
    using collector::Store;
    std::optional<Store> other;
    // Locks are taken in one order, so that two merges in opposite directions do not wait for each other.
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(other_)) <
        std::filesystem::weakly_canonical(std::filesystem::absolute(store_)))
      other.emplace(other_, warn, Store::Access::untouched);
    Store own(store_, warn);
    if (!other) other.emplace(other_, warn, Store::Access::untouched);
    running_ = other->running().size();
    return own.merge(*other, dry_run_);
  }

  std::string other_;
  std::filesystem::path store_;
  size_t running_ = 0;
  bool dry_run_ = false;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand merge_command = {"merge",
                                            "Add another store's runs, models and studies to this one",
                                            "perfcast merge ../colleague/.perfcast", make<Merge>};

}  // namespace perfcast::cli
