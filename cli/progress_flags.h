// The flags by which `run` and `predict` read a job's progress in its output.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "collector/progress_pattern.h"

namespace perfcast::cli {

struct ProgressFlags {
  void declare(Flags& flags) {
    flags.text("--progress", "REGEX", regex,
               "Follow the job's output: a group is its position and a second its total, or else matches are "
               "counted");
    flags.number("--total", total, "The position, or the number of matches, at which the job is done");
  }

  // None without --progress. Throws BadInput.
  std::optional<collector::ProgressPattern> pattern() const {
    if (!regex) return std::nullopt;
    return collector::ProgressPattern(*regex, total);
  }

  std::optional<std::string> regex;
  std::optional<double> total;
};

}  // namespace perfcast::cli
