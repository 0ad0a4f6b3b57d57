// Puts whole runs into the store's database, in one transaction. SQLite's errors pass through.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>

#include "base/run.h"
#include "collector/profile/profile.h"

namespace perfcast::collector {

// All that the database holds of a run.
struct WholeRun {
  base::Run run;
  Profile profile;
  std::vector<std::string> traces;  // the bytes of its sample
};

// Throws Error.
WholeRun read_whole_run(const std::filesystem::path& run_folder);

class StoreWriter {
 public:
  explicit StoreWriter(SQLite::Database& database);

  bool has(const std::string& id);
  void add(const base::Run& run, const Profile& profile = {}, const std::vector<std::string>& traces = {});
  // Gives a run that is stored as killed the end that it has reached since.
  void correct(const base::Run& ended);
  // Without it, nothing was added.
  void commit() { transaction_.commit(); }

 private:
  SQLite::Database& database_;
  SQLite::Transaction transaction_;
  SQLite::Statement find_;
  SQLite::Statement add_run_;
  SQLite::Statement add_feature_;
  SQLite::Statement add_trace_;
};

}  // namespace perfcast::collector
