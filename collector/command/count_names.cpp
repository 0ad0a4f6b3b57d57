#include "collector/command/count_names.h"

#include <re2/re2.h>

namespace perfcast::collector {

std::vector<std::string> usual_counts(const std::set<std::string>& names) {
  std::vector<std::string> counts;
  for (const char* kind :
       {rank_names, gpu_names, core_names, node_names, ranks_per_node_names, thread_names}) {
    const RE2 usual(std::string("(?i)") + kind);
    for (const std::string& name : names) {
      if (RE2::FullMatch(name, usual)) counts.push_back(name);
    }
  }
  return counts;
}

}  // namespace perfcast::collector
