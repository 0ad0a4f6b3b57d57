// Which of a store's runs are compared.
#pragma once

#include <optional>
#include <string>

#include "collector/gate/baseline.h"
#include "collector/store/store.h"

namespace perfcast::collector {

struct RunChoice {
  std::filesystem::path store;
  // Starts of ids. Where one sample is wanted, `first` names its last run.
  std::optional<std::string> first;
  std::optional<std::string> second;
  Selection selection;  // whose latest runs stand in for those that are not named
  size_t repeats = 1;   // a side is its run and the repeats before it
  Clock clock = Clock::wall;
  bool is_for_gate = false;  // Then an older run never stands in for one that has not ended.
};

// All throw BadInput or Error where the store lacks the runs.
Sample stored_sample(const RunChoice& choice, const base::Warn& warn);
Sides stored_sides(const RunChoice& choice, const base::Warn& warn);
Sides stored_against(const Baseline& baseline, const RunChoice& choice, const base::Warn& warn);

}  // namespace perfcast::collector
