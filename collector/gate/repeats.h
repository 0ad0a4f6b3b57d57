// Runs a command several times, or two in turns. Each run is recorded in the store, as any other is.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/gate/gate.h"

namespace perfcast::collector {

struct RepeatOptions {
  std::filesystem::path store;
  std::optional<size_t> count;  // of each command; else as many as it takes
  // No run or pair starts after this. Without a count it has a default.
  std::optional<double> budget_seconds;
  std::optional<double> timeout_seconds;  // of each run
  base::Warn warn;
  // Gets the end of the output of a run that did not succeed. No other output is kept.
  std::function<void(const std::string&)> show_failure;
};

// A plain line is split, so that no shell's start is timed on one side only.
std::vector<std::string> command_of_line(const std::string& line);

// A job is a run's app, machine, parameters and command. These two end early where a run does not succeed,
// and throw CannotStart and Interrupted.
Sample run_repeats(const base::Run& job, const RepeatOptions& options);
Sides run_pairs(const base::Run& before, const base::Run& after, const Gate& gate,
                const RepeatOptions& options);

}  // namespace perfcast::collector
