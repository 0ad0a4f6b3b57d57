#include "study/space/candidates.h"

#include <algorithm>

#include "base/number.h"

namespace perfcast::study {

bool has_values(const base::Params& configuration, const base::Params& values) {
  return std::ranges::all_of(values, [&](const auto& wanted) {
    const auto found = configuration.find(wanted.first);
    if (found == configuration.end()) return wanted.second.empty();
    const auto number = base::parse_number(wanted.second);
    return found->second == wanted.second || (number && number == base::parse_number(found->second));
  });
}

}  // namespace perfcast::study
