// Which of a study's parameters count ranks, threads or GPUs.
#pragma once

#include "study/file/study.h"

namespace perfcast::study {

// Parameters, by index.
struct Resources {
  std::set<size_t> counts;        // of anything that is paid for
  std::set<size_t> core_factors;  // their product is the cores, where the study does not state them

  double cores_of(const std::vector<Parameter>& parameters, const Point& point) const;
};

// By what the study's `cost` reads, by where a launcher or OpenMP gets a placeholder, and by the
// usual names.
Resources resources_of(const Study& study);

}  // namespace perfcast::study
