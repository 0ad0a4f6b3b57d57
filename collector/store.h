// The store's database. Opening it takes the lock, and takes in the runs that jobs have left.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/profile.h"
#include "collector/run.h"
#include "collector/store_lock.h"
#include "collector/traces.h"

namespace SQLite {
class Database;
}

namespace perfcast::collector {

// An absent field matches every run.
struct Selection {
  std::optional<std::string> app;
  std::optional<std::string> machine;
};

class Store {
 public:
  // A folder that does not exist is an empty store, and stays absent. Throws Error.
  Store(const std::filesystem::path& folder, const base::Warn& warn);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  // Oldest first.
  std::vector<Run> runs(const Selection& selection) const;
  std::optional<Run> latest(const Selection& selection) const;
  // The run whose id starts so. Throws BadInput for none or several.
  Run find(const std::string& id) const;

  std::vector<std::string> apps() const;
  // The machine to use for a command that runs nothing: the named one or the app's only one.
  // Throws BadInput, with the choices.
  std::string machine_of(const std::string& app, const std::optional<std::string>& named) const;

  Profile profile(const Run& run) const;
  Timeline timeline(const Run& run) const;
  // As in each run's profile, by its id.
  std::map<std::string, int> ranks(const Selection& selection) const;

  // Adds runs without traces: all of them or, with an Error, none.
  void add(const std::vector<Run>& runs);

 private:
  void open();
  void take_in(const base::Warn& warn);
  void take_in(const std::filesystem::path& run_folder, const base::Warn& warn);
  int64_t insert(const Run& run, const Profile& profile);
  template <typename Work>
  auto guarded(Work work) const;

  std::filesystem::path folder_;
  std::optional<StoreLock> lock_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace perfcast::collector
