// Deleting from a store: runs, or an app with its models and studies.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "study/journal/stored_studies.h"

namespace perfcast::study {

struct DeleteOptions {
  std::filesystem::path store;
  std::vector<std::string> ids;  // of runs, by their starts; they count where no app is selected
  collector::Selection selection;
  // Which of the app's things.
  bool runs = true;
  bool models = true;
  bool studies = true;
  std::string status;  // of the runs; empty for any
  base::Params params;
};

struct Deletion {
  std::vector<base::Run> runs;
  std::vector<std::filesystem::path> models;
  std::vector<StoredStudy> studies;
  std::vector<std::filesystem::path> scans;  // of `scale`; they go with the studies
  size_t running = 0;                        // of the app's jobs, which will still be stored

  bool empty() const { return runs.empty() && models.empty() && studies.empty() && scans.empty(); }
};

// Deletes nothing. The store is closed again while the user is asked, and runs that arrive meanwhile stay.
// Throws Error, also for a study that is in use.
Deletion plan_deletion(const DeleteOptions& options, const base::Warn& warn);

using AppsAndMachines = std::set<std::pair<std::string, std::string>>;

// Returns those that have lost runs and still have a model. Throws Error.
AppsAndMachines carry_out(const Deletion& deletion, const std::filesystem::path& store,
                          const base::Warn& warn);

}  // namespace perfcast::study
