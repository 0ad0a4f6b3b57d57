// Inputs that only some runs had, such as the momentum of one optimiser, and what decides which do. A
// question that forgets one where it applies is like no run, though each of its values is known.
#pragma once

#include <string>
#include <vector>

#include "models/data/domain.h"

namespace perfcast::models {

struct Condition {
  std::string input;
  std::vector<Domain> box;  // values of other inputs
  // The runs had the input just inside the box, as after `a and b`; or else just outside it, as after `a or
  // b`.
  bool holds_inside = true;

  // Whether the question lacks the input, and every run like it had it.
  bool is_broken_by(const Inputs& inputs) const;
};

std::vector<Condition> find_conditions(const std::vector<Example>& examples,
                                       const std::vector<Domain>& domains);

}  // namespace perfcast::models
