// Shrinkage by a spike-and-slab prior (George and McCulloch, 1993). It keeps a trend of many terms from
// passing through each of a few runs, and swinging wildly between them.
#pragma once

#include <vector>

#include "models/data/sample.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// The terms, of which the first is the intercept, with a narrow prior on each that the runs do not show to
// matter much. They come back as they are where there are runs enough.
std::vector<Term> with_shrinkage(const Dataset& sample, const std::vector<Term>& terms);

}  // namespace perfcast::models
