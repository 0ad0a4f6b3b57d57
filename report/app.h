// All that the report of an app is made from, so that the store need not stay locked while it is.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "collector/profile/profile.h"
#include "forecast/history/score.h"
#include "forecast/scale/scan.h"
#include "models/regression/regression.h"
#include "study/journal/journal.h"

namespace perfcast::report {

struct InputName {
  std::string words;
  std::string place;  // "heat.c:42", where it has one
};

// The runs as one way of predicting sees them.
struct Dataset {
  std::vector<models::Example> examples;
  std::vector<size_t> runs;  // for each example, its place among the app's
  models::FitOptions options;
  std::map<std::string, InputName> names;    // empty for parameters
  std::set<std::string> symptoms;            // inputs that predict, but explain nothing: a pace, MPI's counts
  std::optional<models::Regression> stored;  // from `perfcast train`
};

struct Profiled {
  size_t run = 0;  // its place among the app's
  collector::Profile profile;
};

struct AppData {
  std::string name;
  std::string machine;
  std::vector<base::Run> runs;       // on that machine, oldest first; none only where it has a scan
  std::vector<int> ranks;            // for each of them; 0 if it was imported
  std::vector<base::Run> elsewhere;  // on other machines

  Dataset by_parameters;
  Dataset by_probe;
  std::optional<size_t> first_untrained;  // the first run that is newer than the stored model

  std::vector<Profiled> sample;      // of successful runs
  std::optional<Profiled> close_up;  // the one run whose loops, calls and kernels are listed

  std::vector<forecast::Score> scores;
  std::optional<forecast::Scan> scan;       // the latest
  std::vector<study::StudyRecord> studies;  // of any machine
};

struct ReportOptions {
  std::filesystem::path store;
  std::string app;
  std::optional<std::string> machine;
  std::optional<std::string> close_up;  // a run's id; else the longest of the latest runs
  uint64_t seed = 0;
};

// Throws Error.
AppData gather_app(const ReportOptions& options, const base::Warn& warn);

}  // namespace perfcast::report
