// Chooses the plain part of the trend: its powers, switches and steps.
#pragma once

#include <vector>

#include "models/trend/candidates.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// The intercept first. With `sparse`, only candidates that earn their penalty; otherwise all, and any steps.
std::vector<Term> select_terms(const Dataset& sample, const Encoding& encoding, const Candidates& candidates,
                               bool sparse);

}  // namespace perfcast::models
