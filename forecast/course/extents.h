// Which of a program's values set how often its loops go round, as far as equal numbers in one run tell.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/profile/traces.h"
#include "models/course.h"

namespace perfcast::forecast {

using ProgramValues = std::map<std::string, double>;

// The latest of each value or bound that may be a size, and the largest among the processes.
ProgramValues sizes_in(const collector::Timeline& timeline);

// The names of those that are large enough to tell, by their values.
using SizeIndex = std::multimap<double, std::string>;
SizeIndex index_of(const ProgramValues& values);

// For a loop and those inside it, by their iterations in all.
std::vector<models::Extent> find_extents(double entries, double iterations, std::vector<double> inner,
                                         const SizeIndex& sizes);

// How much more work a phase has with other values.
struct Growth {
  double ratio = 1;
  double deviation = 0;      // of its logarithm, where the products that fitted now disagree
  bool is_explained = true;  // each long extent has a product whose values are known
  bool is_guessed = false;   // none has
};

Growth growth_of(const models::CoursePhase& phase, const ProgramValues& then, const ProgramValues& now);

}  // namespace perfcast::forecast
