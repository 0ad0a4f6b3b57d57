// How a configuration is built, run, measured and checked. Its lines hold placeholders such as {tile}.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/run.h"

namespace perfcast::study {

using Variables = std::map<std::string, std::string>;

// Wall time, unless it names a pattern, a feature or a file.
struct Measure {
  std::string pattern;
  std::string feature;
  std::string across = "max";  // of the ranks' values of the feature: min, max or sum
  std::string json;            // a file that the run writes, with placeholders
  std::string key;             // of the number in that file
  std::string name;            // the user's for it; may be empty

  bool is_wall_time() const { return pattern.empty() && feature.empty() && json.empty(); }
};

inline constexpr const char* binding_parameter = "binding";

struct Recipe {
  std::string app;
  std::filesystem::path folder;  // absolute; where the lines run
  std::string command;
  std::string build;
  std::string check;
  Variables environment;
  std::optional<double> timeout_seconds;
  std::optional<double> build_timeout_seconds;  // for the check too
  size_t repeats = 1;
  size_t warmup = 0;
  Measure objective;
  std::optional<Measure> limited;
  std::filesystem::path file;
  std::optional<Measure> second_objective;
  std::string progress;               // for probes: a pattern for the steps that the command prints,
  std::string total;                  // and their number, which may be a placeholder
  Variables bound_commands;           // in place of `command`, by the value of binding_parameter
  std::vector<int> success;           // exit statuses of the command that count as 0 does
  std::set<std::string> conditional;  // the parameters that a trial may lack
  Variables otherwise;                // what the lines then get for some of them
  // The journal holds none of these.
  std::vector<std::string> inputs;               // patterns of files that no line names
  std::map<std::string, Variables> real_values;  // of secret parameters, by name and stand-in
};

// One for each objective: the user's name, or else one from what it measures.
std::vector<std::string> objective_names(const Recipe& recipe);

// A recipe for one configuration.
struct Steps {
  std::string build;
  std::string command;
  std::string check;
  Variables environment;
};

// Stands for {trial_dir} where no one trial is meant. Such steps are to show and to store, so their secrets
// are masked.
inline constexpr const char* any_trial_folder = "TRIAL_DIR";

Steps steps_of(const Recipe& given, base::Params values, const std::string& trial_folder);

// Those of the steps' variables that decide a build: without the ones that hold a parameter and that no
// script of it reads. Both of these read the build's scripts.
Variables build_environment(const Recipe& recipe, const Steps& steps);
bool build_uses(const Recipe& recipe, const std::string& name);

// The line with its variables, as one would type it.
std::string typed_line(const std::string& line, const Variables& environment);

}  // namespace perfcast::study
