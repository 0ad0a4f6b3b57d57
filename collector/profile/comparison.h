// What changed between two runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/profile/costs.h"
#include "collector/profile/noise.h"
#include "collector/profile/profile.h"

namespace perfcast::collector {

struct ProfiledRun {
  base::Run run;
  Profile profile;
};

// Where only one run has the cost, the other has it with no time.
struct TimeEffect {
  Cost before;
  Cost after;
  bool clear = false;  // larger than noise
};

// Of what the user chose, or of how the run ended.
struct SettingChange {
  std::string kind;  // "parameter", "command", "app", "machine", "ranks" or "status"
  std::string name;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

// A value or peak memory is the largest of any rank, and all else is summed over ranks.
struct FeatureChange {
  Feature feature;
  std::optional<double> before;
  std::optional<double> after;
};

enum class TimeChange { slower, faster, noise, unknown };  // unknown unless both runs succeeded

struct Comparison {
  TimeChange verdict = TimeChange::unknown;
  Noise noise;
  // The largest first. Those that are not of the GPU add up to the change in wall time.
  std::vector<TimeEffect> effects;
  std::vector<SettingChange> settings;
  std::vector<FeatureChange> values;     // whole numbers first, then by their ratio
  std::vector<FeatureChange> counts;     // of loops, branches, MPI and the GPU, by their difference
  std::vector<FeatureChange> resources;  // `system` features and counters, by their ratio
  std::vector<std::string> notes;
};

Comparison compare(const ProfiledRun& before, const ProfiledRun& after, const Noise& noise);

}  // namespace perfcast::collector
