// Parameters that only tell runs apart, such as a job id, a date or a seed. A model takes them, and needs
// none.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/run.h"

namespace perfcast::forecast {

std::set<std::string> find_labels(const std::vector<base::Run>& runs);

// Takes them out of the runs, and returns their names.
std::set<std::string> drop_labels(std::vector<base::Run>& runs);

}  // namespace perfcast::forecast
