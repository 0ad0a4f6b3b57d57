// Whole runs, of which any beginning can be shown to the forecaster again.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/run.h"
#include "collector/profile/traces.h"
#include "forecast/course/following.h"
#include "models/model.h"

namespace perfcast::bench {

struct Recording {
  base::Run run;  // A job that shows only its calls has its --total as the parameter `steps`.
  collector::Timeline timeline;
  std::optional<models::Model> model;
  std::optional<forecast::Precedent> earlier;  // a run of the app with other input

  // What the traces held at that time after the launch, but for their provisional snapshots.
  collector::Timeline seen_at(double seconds) const;
};

// The runs of 5 s or more in and below a folder, such as bench/record.py's or a store's incoming/. Each has
// the model of its app's shorter runs, if they are enough.
std::vector<Recording> read_recordings(const std::filesystem::path& folder);

// Jobs that print their steps. The folder has index.csv (trace, app, time, last_step, steps_known) and
// steps.csv.xz (trace, step, elapsed).
std::vector<Recording> read_printed_steps(const std::filesystem::path& folder);

}  // namespace perfcast::bench
