// A shell script's time by step. A profile carries it among its features, as it does the times of places.
#pragma once

#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace perfcast::collector {

// A program that the script has started, or all its runs where they are many.
struct StepTime {
  unsigned number = 0;  // from 1, in the order of their first starts
  std::string app;
  double seconds = 0;
  unsigned runs = 1;
};

void add_steps(const std::vector<StepTime>& steps, Profile& profile);

// The longest first.
std::vector<StepTime> steps_of(const Profile& profile);

}  // namespace perfcast::collector
