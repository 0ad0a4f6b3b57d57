// A whole tuning: the search, then the check of its leaders, within one budget.
#pragma once

#include "tuner/final_check.h"
#include "tuner/search.h"

namespace perfcast::tuner {

enum class Stage { search, closer_probes, check, confirmation };

// Runs the loop with a strategy, within the budget. The command line shows progress meanwhile.
using Advance = std::function<void(study::Strategy&, Stage)>;

// For a study that goes by probes.
struct WholeRuns {
  bool are_wanted = true;
  size_t each = 1;  // trial makes so many
};

// Where measuring again can tell nothing new, there is no check.
Finding tune(const study::Problem& problem, const study::History& history, const study::Budget& budget,
             const SearchOptions& options, const Advance& advance, const WholeRuns& whole_runs = {});

// Any strategy's probes, then longer ones of the leaders, then their whole runs.
Finding probe_and_confirm(study::Strategy& first, const study::Problem& problem,
                          const study::History& history, const study::Budget& budget, const Advance& advance,
                          const WholeRuns& whole_runs);

}  // namespace perfcast::tuner
