// Which inputs a bridge reads, and over which values.
#pragma once

#include <vector>

#include "models/data/domain.h"
#include "models/regression/regression.h"

namespace perfcast::models {

// The examples' inputs, each over their values and the source's. Of recorded features, only the source's and
// a few added ones. Throws BadInput if the examples have none of the source's inputs.
std::vector<Domain> joint_domains(const std::vector<Example>& examples, const FitOptions& options,
                                  const Regression& source);

// Adds those of other inputs.
void add_missing(std::vector<Domain>& domains, const std::vector<Domain>& others);

// Adds to each domain the values that its namesake among the others has.
void widen_all(std::vector<Domain>& domains, const std::vector<Domain>& others);

}  // namespace perfcast::models
