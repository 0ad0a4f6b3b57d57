// What the latest probes and runs of a program have left for later forecasts.
//
// Each is a small file in the store's history/PROGRAM/MACHINE/, as forecasts need no database, and many jobs
// may end at once. A probe changes nothing in the user's folder, so its forecast waits in the user's cache. A
// fault of these files costs only what they would have told.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/store/store.h"
#include "forecast/course/following.h"
#include "forecast/history/score.h"

namespace perfcast::forecast {

std::filesystem::path history_folder(const std::filesystem::path& store,
                                     const std::vector<std::string>& command, const std::string& machine);

// On a run's fullest node.
struct PeakMemory {
  double bytes = 0;
  bool was_killed = false;  // for lack of more
};

class History {
 public:
  History(const std::filesystem::path& store, const std::vector<std::string>& command,
          const std::string& machine);

  // `key` is that of collector::job_key().
  void add_probe(const std::string& key, const Forecast& forecast,
                 const std::optional<models::Course>& course) const noexcept;
  // For a run that has been published. Returns its score, if it is the first since a probe of the same job.
  std::optional<Score> add_run(const base::Run& run, const std::string& key) const noexcept;

  // The same job's latest run, or else its probe, or else the app's most telling run.
  std::optional<Precedent> precedent(const base::Run& run, const std::string& key) const;
  // Of the same job, without parameters; 0 if there is none.
  double longest_run(const std::string& key) const;
  // The largest of the same job's runs, whole or killed for memory.
  PeakMemory peak_memory(const std::string& key) const;
  // Oldest first.
  std::vector<Score> scores() const;
  // Of the program's runs, and of that job's probes.
  Repeats repeats(const std::string& key) const;
  // Of the machine's other programs.
  Repeats repeats_of_others() const;

 private:
  // Tells it from the same job's on another machine, or for another store.
  std::string probe_key(const std::string& key) const;

  std::filesystem::path store_;
  std::filesystem::path folder_;
  std::string machine_;
};

// Oldest first, for each program.
std::vector<Score> stored_scores(const std::filesystem::path& store, const collector::Selection& selection);

void forget_history(const std::filesystem::path& store, const std::vector<base::Run>& runs);

void merge_history(const std::filesystem::path& other, const std::filesystem::path& store);

}  // namespace perfcast::forecast
