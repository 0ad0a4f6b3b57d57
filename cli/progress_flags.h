// The flags by which `run` and `predict` follow a job by its output or its calls.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "cli/command.h"
#include "collector/output/progress_pattern.h"
#include "collector/store/run_folder.h"

namespace perfcast::cli {

struct ProgressFlags {
  void declare(Flags& flags) {
    flags.text("--progress", "REGEX", regex,
               "Follow the job's output: a group is its position and a second its total, or else matches are "
               "counted");
    flags.number("--total", total, "The position, or the number of matches, at which the job is done");
    flags.text("--step-call", "NAME", step_call,
               "With --total steps and no --progress: an MPI call or kernel that comes in every step");
    flags.number("--calls-per-step", calls_per_step, "How often it does [1]");
  }

  // None without --progress. Throws BadInput.
  std::optional<collector::ProgressPattern> pattern() const {
    if (!regex) return std::nullopt;
    return collector::ProgressPattern(*regex, total);
  }

  // Throws BadInput.
  collector::CountedSteps counted_steps() const {
    if ((step_call || calls_per_step) && (regex || !total))
      throw base::BadInput("--step-call and --calls-per-step need --total, and no --progress");
    if (calls_per_step && !step_call) throw base::BadInput("--calls-per-step needs --step-call NAME");
    return {regex ? std::nullopt : total, step_call.value_or(""), calls_per_step.value_or(1)};
  }

  std::optional<std::string> regex;
  std::optional<double> total;
  std::optional<std::string> step_call;
  std::optional<double> calls_per_step;
};

}  // namespace perfcast::cli
