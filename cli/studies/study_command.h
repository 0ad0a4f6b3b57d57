// What sweep, learn and tune share: their flags, the runner that those choose, and the progress line.
#pragma once

#include <memory>

#include "cli/command.h"
#include "study/file/study.h"
#include "study/journal/journal.h"
#include "study/runners/table.h"

namespace perfcast::cli {

class StudyCommand : public Command {
 public:
  // A subcommand calls it, and then declares its own flags.
  void declare(Flags& flags) override;
  int run() final;

 protected:
  // With --dry-run, the loop's runner prints each order's commands and pretends that they took a second.
  virtual int drive(study::Loop& loop) = 0;

  // Runs the loop with a progress line, which ends with `note()`, or else with the best trial so far.
  void advance(study::Loop& loop, study::Strategy& strategy, const study::Budget& budget,
               const std::function<std::string()>& note = {}) const;

  const study::Problem& problem() const;
  // Absent with --table.
  const std::optional<study::Study>& study() const { return study_; }
  // The study's app, or the table's name.
  std::string app() const;
  std::string machine() const;
  // The runs of the study, without those of the same app from another command or from before --fresh.
  std::set<std::string> run_ids() const { return journal_->run_ids(); }
  // A value of the objective, with its unit where it has one.
  std::string value_text(double value) const;
  // The shell lines that build and run a configuration; empty with --table.
  std::vector<std::string> lines_of(const study::Point& point) const;
  // {"trials": [...], "spent_seconds", "spent_core_hours"}
  nlohmann::json json_of_trials(const study::History& history) const;
  // How many trials there were, how long they took, and why some failed.
  void print_tally(const study::History& history) const;

  study::Budget budget_;
  std::filesystem::path store_;
  uint64_t seed_ = 0;
  bool json_ = false;
  bool dry_run_ = false;

 private:
  void read_input();
  std::unique_ptr<study::Runner> make_runner();
  std::unique_ptr<study::Runner> make_slurm_runner();

  std::optional<std::string> study_file_;
  std::optional<std::string> command_;
  std::optional<std::string> table_file_;
  std::optional<std::string> time_column_;
  std::optional<std::string> unit_;
  std::optional<std::string> columns_;
  std::optional<std::string> limit_;
  std::optional<std::string> machine_;
  std::optional<size_t> parallel_;
  base::Params fixed_;
  double noise_ = 0;
  bool fresh_ = false;
  std::optional<std::string> sbatch_;
  bool slurm_ = false;
  bool local_ = false;

  std::optional<study::Study> study_;
  std::optional<study::Measurements> measurements_;
  std::optional<study::Journal> journal_;
};

}  // namespace perfcast::cli
