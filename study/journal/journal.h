// A study's folder in the store, from which it resumes. Driver and trials share nothing else, so a trial may
// run on any node, and either may be killed at any moment.
//
//   studies/APP-KEY/     KEY stands for the machine and the recipe, so no other's results are reused
//     goal.json          what the latest command was after; only for reports, and older studies lack it
//     N/order.json       written before trial N starts, with its secrets masked
//     N/outdated         if an input or a secret value has changed since; see inputs.h
//     N/outcome.json     published by a rename when it has ended
//     N/*.txt          what its build, its latest run and its check printed
//     N/runs           the ids of its runs in the store
//     N/eta              the longest live ETA that its latest run had for a while
//     N/files/           its {trial_dir}
//     slot-K/            what slot K has built, and its copy of the study's folder
#pragma once

#include <filesystem>
#include <set>

#include "collector/store/lock.h"
#include "study/recipe/inputs.h"
#include "study/recipe/recipe.h"
#include "study/runner.h"

namespace perfcast::study {

// Files that a batch job adds to its trial's folder.
inline constexpr const char* job_output_file = "slurm.txt";
inline constexpr const char* machine_file = "machine";

// Where an order runs among those that run at once.
struct Slot {
  size_t index = 0;
  bool shared = false;  // others run beside it, so a build needs a copy of the study's folder
};

// All that a process needs to carry out an order.
struct Assignment {
  Order order;
  Recipe recipe;
  Slot slot;
  std::string machine;
  std::filesystem::path store;
};

class Journal {
 public:
  // Waits while another command drives the same study. `fresh` sets its earlier trials aside. Throws Error.
  Journal(const std::filesystem::path& store, const Recipe& recipe, const std::string& machine, bool fresh,
          const base::Warn& warn);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path folder_of(size_t number) const;

  // Every order without an outcome is `unfinished` here; a runner knows which of them still run. Trials
  // whose inputs have changed are left out.
  Past past() const;
  // Of the runs that its trials have left in the store.
  std::set<std::string> run_ids() const;
  void note_goal(const Goal& goal) const;
  // Returns the trial's folder, for `perfcast trial FOLDER`.
  std::filesystem::path assign(const Order& order, const Slot& slot) const;
  // What that process needs in its environment: the secrets that the folder lacks.
  Variables secrets_for(const Order& order) const;
  // Throws Error if another command has taken over, as from one that was suspended.
  void check_lock() const;
  const Recipe& recipe() const { return recipe_; }
  // The slot builds anew, from the study's folder as it is now. Call it before a slot's first order.
  void clear(const Slot& slot) const;

 private:
  std::string seal_of(const base::Params& params) const;

  Recipe recipe_;
  std::string machine_;
  std::filesystem::path store_;
  std::filesystem::path folder_;
  base::Warn warn_;
  TrialInputs inputs_;
  std::optional<collector::StoreLock> lock_;
};

// What a study has left, read without its file and without waiting for its driver.
struct StudyRecord {
  Recipe recipe;
  std::optional<Goal> goal;
  std::vector<Outcome> outcomes;                              // at least one
  std::map<size_t, std::vector<std::string>> runs_of_trials;  // their ids in order, by the orders' numbers
};

using RecipeFilter = std::function<bool(const Recipe&)>;

// Of an app's studies on any machine. A study that cannot be read is left out, with a warning.
std::vector<StudyRecord> read_records(const std::filesystem::path& store, const std::string& app,
                                      const base::Warn& warn, const RecipeFilter& only = {});

inline constexpr const char* outcome_file = "outcome.json";

// By their numbers.
std::map<size_t, std::filesystem::path> trial_folders(const std::filesystem::path& study);
std::filesystem::path slot_folder(const std::filesystem::path& study, const Slot& slot);
// The machine that a study's or a trial's batch jobs have recorded their runs under, once there has been one.
std::optional<std::string> machine_of_jobs(const std::filesystem::path& folder);

// Of the app's trials that ran on inputs which have changed since.
std::set<std::string> outdated_run_ids(const std::filesystem::path& store, const std::string& app);
// Returns how many of the runs were such.
size_t drop_outdated(std::vector<base::Run>& runs, const std::filesystem::path& store,
                     const std::string& app);

// These take a trial's folder, and throw Error.
Assignment read_assignment(const std::filesystem::path& folder);
// For the process that carries it out: with the secrets, which it takes out of its environment.
Assignment take_assignment(const std::filesystem::path& folder);
// For a copy of a trial that an older version ran.
void mask_stored_order(const std::filesystem::path& folder);
bool is_outdated(const std::filesystem::path& folder);
std::optional<Outcome> read_outcome(const std::filesystem::path& folder);
void write_outcome(const std::filesystem::path& folder, const Outcome& outcome);
void note_run(const std::filesystem::path& folder, const std::string& id);
void remove_outcome(const std::filesystem::path& folder);

}  // namespace perfcast::study
