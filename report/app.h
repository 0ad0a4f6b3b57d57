// All that the report of an app is made from, so that the store need not stay locked while it is.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/profile/profile.h"
#include "models/regression/regression.h"
#include "study/history.h"
#include "study/journal/journal.h"

namespace perfcast::report {

struct InputName {
  std::string words;
  std::string place;  // "heat.c:42", where it has one
};

// The runs as one way of predicting sees them.
struct Evidence {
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

// Each parameter's share of the variation in a study's objective; empty where that cannot be told.
using Weigh = std::function<std::map<std::string, double>(const study::Space&, const study::History&)>;

struct App {
  std::string name;
  std::string machine;
  std::vector<base::Run> runs;       // on that machine, oldest first; at least one
  std::vector<int> ranks;            // for each of them; 0 if it was imported
  std::vector<base::Run> elsewhere;  // on other machines

  Evidence by_parameters;
  Evidence by_probe;
  std::optional<size_t> first_untrained;  // the first run that is newer than the stored model

  std::vector<Profiled> sample;      // of successful runs
  std::optional<Profiled> close_up;  // the one run whose loops, calls and kernels are listed

  std::vector<study::Record> studies;  // of any machine
  Weigh weigh;
};

}  // namespace perfcast::report
