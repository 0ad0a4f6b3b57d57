// Finds the counts in a line of a job's output, with no pattern given.
#pragma once

#include <string_view>

#include "collector/printed/counter.h"

namespace perfcast::collector {

struct Reading {
  CounterKind kind = CounterKind::plain;
  std::string label;
  double position = 0;
  std::optional<double> total;
};

// `k/N`, `k of N`, percentages, tqdm's bars, and a pass without a total, such as `Epoch 3`.
std::vector<Reading> readings_in(std::string_view line);

// Such as "loading": the job's own work is yet to come.
bool names_set_up(std::string_view label);

}  // namespace perfcast::collector
