// Each parameter's effect on a measure, as it was measured.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/run.h"
#include "report/page.h"

namespace perfcast::report {

struct Measured {
  const base::Params* params;
  double value = 0;
};

// Adds a figure for each parameter that varies, the strongest first: by `shares` where there are any. Also
// adds to the finding.
void add_effects(Section& section, const std::vector<Measured>& measured, const PlotAxis& measure,
                 const std::map<std::string, double>& shares);

}  // namespace perfcast::report
