// The store's database. Opening it takes the lock, and takes in the runs that jobs have left.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "collector/profile/profile.h"
#include "collector/profile/traces.h"
#include "collector/store/lease.h"
#include "collector/store/lock.h"

namespace SQLite {
class Database;
}

namespace perfcast::collector {

class StoreVfs;

// An absent field matches every run.
struct Selection {
  std::optional<std::string> app;
  std::optional<std::string> machine;
};

// What a merge did with the other store's runs, models or studies.
struct Merged {
  size_t added = 0;
  size_t known = 0;
  std::vector<std::string> clashes;  // a sentence each, which says where both versions are
  std::vector<std::string> left;     // a sentence for each that could not come along
};

class Store {
 public:
  // An untouched store is only locked: its new runs stay in their folders.
  // A glance takes no lock and writes nothing, so it may fail or mislead while another command writes.
  enum class Access { full, untouched, glance };

  // A folder that does not exist is an empty store, and stays absent. Throws Error.
  Store(const std::filesystem::path& folder, const base::Warn& warn, Access access = Access::full);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  // Oldest first.
  std::vector<base::Run> runs(const Selection& selection) const;
  std::optional<base::Run> latest(const Selection& selection) const;
  // The run whose id starts so. Throws BadInput for none or several.
  base::Run find(const std::string& id) const;

  std::vector<std::string> apps() const;
  // The machine to use for a command that runs nothing: the named one or the app's only one.
  // Throws BadInput, with the choices.
  std::string machine_of(const std::string& app, const std::optional<std::string>& named) const;

  Profile profile(const base::Run& run) const;
  Timeline timeline(const base::Run& run) const;
  // As in each run's profile, by its id.
  std::map<std::string, int> ranks(const Selection& selection) const;

  // Adds runs without traces: all of them or, with an Error, none.
  void add(const std::vector<base::Run>& runs);
  // Removes all of them or, with an Error, none, and gives their room back to the disk.
  void remove(const std::vector<base::Run>& runs);
  // Adds the other's runs, with their profiles and traces, and those that wait in its folders: all or none.
  Merged merge(const Store& other, bool dry_run);

  // The jobs in progress, which are not among the runs yet.
  std::vector<base::Run> running() const;

 private:
  void lock(const base::Warn& warn, Access access);
  void open(Access access);
  void create() const;
  void check_whole() const;
  void take_in(const base::Warn& warn);
  bool was_taken_over() const { return lease_ && lease_->is_revoked(); }
  // Why the database cannot be written.
  std::error_code write_failure() const;
  // Call it while an exception is being handled. It turns SQLite's into ours, and passes on any other.
  [[noreturn]] void rethrow() const;
  void check_writable() const;
  std::vector<std::string> traces(const base::Run& run) const;
  template <typename Work>
  auto guarded(Work work) const;

  std::filesystem::path folder_;
  std::filesystem::path file_;  // the database, behind any link
  std::optional<StoreLock> lock_;
  std::optional<StoreLease> lease_;
  std::unique_ptr<StoreVfs> vfs_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace perfcast::collector
