// Runs a job and leaves its run in the store, without opening the database.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "collector/job.h"
#include "collector/run.h"

namespace perfcast::collector {

struct RecordOptions {
  std::filesystem::path store;
  std::optional<double> timeout_seconds;
  std::string counters;  // empty for the default set
};

struct Recorded {
  Ending ending;
  bool stored = false;
};

// `run` gives the id, app, machine, parameters and command. A fault of the store costs only the
// record, and is told to `warn`. Throws CannotStart.
Recorded record(Run run, const RecordOptions& options, const base::Warn& warn);

}  // namespace perfcast::collector
