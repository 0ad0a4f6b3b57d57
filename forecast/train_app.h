// Training an app: from its runs in a store to its model on the shelf.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "models/model.h"

namespace perfcast::forecast {

struct TrainOptions {
  std::filesystem::path store;
  std::string app;
  std::optional<std::string> machine;
  std::optional<std::string> from;       // the source, as find_source() takes it
  std::optional<std::string> since;      // "auto", or as first_run_since() takes it
  std::optional<std::string> out;        // with this file, a store that cannot be written is no error
  std::optional<std::string> keep_list;  // a file for the kept features' names
  std::set<std::string> outdated_runs;   // the ids of those whose study's inputs have changed
  uint64_t seed = 0;
};

// From this run on, runs take `ratio` times as long, and the model mixes both.
struct IgnoredChange {
  std::string run;
  double ratio = 1;
};

struct TrainedApp {
  models::Model model;
  size_t cut_short = 0;
  size_t failed = 0;
  std::set<std::string> labels;
  std::optional<base::Run> since;  // the first that counts as truth, where older ones are the source
  std::optional<IgnoredChange> change;
};

// Throws Error.
TrainedApp train_app(const TrainOptions& options, const base::Warn& warn);

// The probe of a job that is not instrumented only adds to what its parameters tell.
bool leads_by_probe(const models::Model& model);
// The features or parameters that its leading part reads.
std::vector<std::string> kept_names(const models::Model& model);

// "run 5d1c0e7a (2026-03-01 14:30)"
std::string moment_of(const base::Run& run);

}  // namespace perfcast::forecast
