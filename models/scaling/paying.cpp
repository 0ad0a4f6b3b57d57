#include "models/scaling/paying.h"

#include <algorithm>
#include <cmath>

namespace perfcast::models {

Paying find_paying(const std::map<double, double>& seconds_by_count) {
  auto best = seconds_by_count.begin();
  for (auto larger = std::next(best); larger != seconds_by_count.end(); ++larger) {
    const double doublings = best->first > 0 ? std::log2(larger->first / best->first) : 1;
    if (larger->second <= best->second * std::pow(1 - paying_saving, doublings)) best = larger;
  }
  Paying paying{best->first};
  for (auto larger = best; larger != seconds_by_count.end(); ++larger)
    paying.further_saving = std::max(paying.further_saving, 1 - larger->second / best->second);
  return paying;
}

}  // namespace perfcast::models
