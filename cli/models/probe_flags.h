// The flags that say how to probe, which `predict`, `submit` and `scale` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/progress_flags.h"
#include "forecast/probe/probe.h"

namespace perfcast::cli {

struct ProbeFlags {
  void declare(Flags& flags);

  // Without a command, a store, parameters and a machine. Throws BadInput.
  forecast::ProbeOptions options() const;
  // The same flags, for a `predict` that runs elsewhere.
  std::vector<std::string> words() const;
  // Those of them that `run` takes too.
  std::vector<std::string> progress_words() const;

  double confidence = forecast::usual_confidence;
  std::optional<double> longest_seconds;
  double precision = 0;
  bool in_place = false;
  bool no_skip = false;
  ProgressFlags progress;
};

}  // namespace perfcast::cli
