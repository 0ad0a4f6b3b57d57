// Words that were run only at small sizes, so that their own growth is unknown.
#pragma once

#include <string>
#include <vector>

#include "models/data/domain.h"
#include "models/regression/regression.h"

namespace perfcast::models {

struct WordReach {
  std::string input;
  Value word;          // or one of the two numbers of a switch
  std::string size;    // an input with which the time grows
  double largest = 0;  // of that, in a finished run with the word; above 0
};

// Only those that fall well short of the size's own range.
std::vector<WordReach> find_word_reaches(const std::vector<Example>& examples,
                                         const std::vector<Domain>& grounds,
                                         const std::vector<Driver>& drivers);

}  // namespace perfcast::models
