// What foretells a configuration's standing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfcast::tuner {

enum class Method {
  blend,       // the ranker and the process, averaged
  ranking,     // XGBoost on a pairwise loss
  regression,  // XGBoost on the logarithm of the objective
  process,     // a Gaussian process on the standings
  random,
};

// In the order above.
std::vector<std::string> method_names();
// Throws BadInput.
Method method_named(std::string_view name);

}  // namespace perfcast::tuner
