// Reads the words that are sizes, such as 64M and 1024x768, as numbers.
#pragma once

#include <string>
#include <vector>

#include "models/data/domain.h"
#include "models/data/example.h"

namespace perfcast::models {

// A shape becomes its volume, and an input of its own for each side but the last: that side over their
// geometric mean. A word that one of the domains lists stays, as models of format 2 and older have learnt it
// so.
Inputs with_sizes(Inputs inputs, const std::vector<Domain>& domains);
std::vector<Example> with_sizes(std::vector<Example> examples, const std::vector<Domain>& domains);

// The name that the user knows: for a side, that of its shape.
std::string input_behind(const std::string& input);

}  // namespace perfcast::models
