// The Pareto front of a study with two objectives.
#pragma once

#include "study/history.h"

namespace perfcast::study {

// The trials that may win and that no other beats in one objective without losing in the other, from the best
// in the first objective to the best in the second.
std::vector<const Trial*> front_of(const History& history);

}  // namespace perfcast::study
