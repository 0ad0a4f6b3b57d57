// What sweep, learn and tune share: their flags, the progress line, and how trials are printed.
#pragma once

#include "cli/command.h"
#include "study/driver/open_study.h"
#include "tuner/tuning.h"

namespace perfcast::cli {

class StudyCommand : public CliCommand {
 public:
  // A subcommand calls it, and then declares its own flags.
  void declare(Flags& flags) override;
  int run() final;

 protected:
  // The study has been started.
  virtual int drive() = 0;

  // Runs the loop with a progress line, which ends with `note()`, or else with the best trial so far.
  void advance(study::Strategy& strategy, const study::Budget& budget,
               const std::function<std::string()>& note = {});

  // For the tuner: advance() within the budget, with a note of the stage.
  tuner::Advance stages();
  tuner::WholeRuns whole_runs() const;

  // A value of the objective, with its unit where it has one.
  std::string value_text(double value) const;
  // {"trials": [...], "spent_seconds", "spent_core_hours"}
  nlohmann::json json_of_trials() const;
  // How many trials there were, how long they took, and why some failed.
  void print_tally() const;

  study::StudyOptions options_;
  study::Budget budget_;
  std::optional<study::OpenStudy> study_;

 private:
  void check_flags() const;

  std::optional<std::string> limit_;
  bool no_confirm_ = false;
  bool has_warned_of_failure_ = false;
};

}  // namespace perfcast::cli
