// A whole tuning: the search, then the final check, within one budget.
#pragma once

#include "tuner/final_check.h"
#include "tuner/search.h"

namespace perfcast::tuner {

// Runs the loop with a strategy. The command line shows progress meanwhile.
using Advance = std::function<void(study::Strategy&, bool is_check)>;

// `advance` must keep to `budget`. Where measuring again can tell nothing new, there is no check.
Finding tune(const study::Problem& problem, const study::History& history, const study::Budget& budget,
             const SearchOptions& options, const Advance& advance);

}  // namespace perfcast::tuner
