// Opening a study: reading its file or table, choosing its runner, and resuming from its journal.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "forecast/training/training.h"
#include "study/file/study.h"
#include "study/journal/journal.h"
#include "study/runners/table.h"

namespace perfcast::study {

struct StudyOptions {
  std::optional<std::string> file;     // a study or a T1 space; without one, the table is replayed
  std::optional<std::string> command;  // in place of the file's
  std::vector<std::string> job;        // in place of a file: a command whose placement is sought,
  std::optional<size_t> cores;         // within these
  std::optional<std::string> table_file;
  TableOptions table;  // its `fixed` holds for a file too
  double noise = 0;    // added to a table's times

  std::optional<size_t> parallel;
  std::optional<std::string> sbatch;  // options, after the study's own
  // With neither, the trials are batch jobs where there are options for sbatch.
  bool slurm = false;
  bool local = false;
  bool dry_run = false;  // each trial pretends to have taken a second
  bool fresh = false;    // set the earlier trials aside
  bool probe = false;    // a trial is a probe's forecast
  bool confirm = true;   // with `probe`: a few whole runs follow

  std::filesystem::path store;
  std::optional<std::string> machine;
  uint64_t seed = 0;
};

class OpenStudy {
 public:
  // Only reads. Throws BadInput.
  OpenStudy(StudyOptions options, base::Warn warn);
  OpenStudy(const OpenStudy&) = delete;
  OpenStudy& operator=(const OpenStudy&) = delete;

  // Makes the loop, with the earlier trials in its history. A dry run hands each order to `show`. Throws
  // Error and Interrupted.
  void start(std::function<void(const Order&)> show);
  Loop& loop() { return *loop_; }
  const History& history() const { return loop_->history(); }
  // After the loop: checks the new runs against the app's model.
  void finish();

  const StudyOptions& options() const { return options_; }
  const Problem& problem() const { return study_ ? study_->problem : measurements_->problem; }
  // Absent for a table.
  const std::optional<Study>& file() const { return study_; }
  // The study's app, or the table's name.
  std::string app() const;
  std::string machine() const;
  // For a model of its objective.
  models::Target objective() const;
  // The shell lines that build and run a configuration; empty for a table.
  std::vector<std::string> lines_of(const Point& point) const;
  // With their traces. It warns of the app's other runs: from another command, or from before --fresh.
  forecast::TrainingRuns stored_runs() const;

 private:
  void check_measures() const;
  bool goes_to_slurm() const;
  std::unique_ptr<Runner> make_runner(std::function<void(const Order&)> show);
  std::unique_ptr<Runner> make_slurm_runner();

  StudyOptions options_;
  base::Warn warn_;
  std::optional<Study> study_;
  std::optional<Measurements> measurements_;
  std::optional<Journal> journal_;
  std::unique_ptr<Runner> runner_;
  std::optional<Loop> loop_;
};

}  // namespace perfcast::study
