#include "models/trees/ranker.h"

#include <algorithm>
#include <numeric>

namespace perfcast::models {
namespace {

// Few rounds at a high rate keep a fit to milliseconds. A small leaf lets one good run stand out.
Boosting ranker_boosting(const char* objective) {
  return {.rounds = 20,
          .parameters = {{"objective", objective},
                         {"tree_method", "exact"},
                         {"max_depth", "5"},
                         {"eta", "0.4"},
                         {"min_child_weight", "0.3"}}};
}

}  // namespace

Trees fit_ranker(const std::vector<FeatureRow>& rows, const std::vector<double>& costs) {
  // XGBoost 2 takes only whole numbers from 0 as labels.
  std::vector<double> sorted = costs;
  std::ranges::sort(sorted);
  std::vector<double> places;
  places.reserve(costs.size());
  for (const double cost : costs) places.push_back(std::ranges::lower_bound(sorted, cost) - sorted.begin());

  // Random partners for each row and round. XGBoost 1 and 2 each pass over the other's names for this.
  const std::string partners = "4";
  Boosting boosting = ranker_boosting("rank:pairwise");
  boosting.parameters.insert({{"num_pairsample", partners},
                              {"lambdarank_pair_method", "mean"},
                              {"lambdarank_num_pair_per_sample", partners}});
  return Trees::fit(rows, places, boosting);
}

Trees fit_regressor(const std::vector<FeatureRow>& rows, const std::vector<double>& costs) {
  Boosting boosting = ranker_boosting("reg:squarederror");
  const double mean = std::reduce(costs.begin(), costs.end()) / static_cast<double>(costs.size());
  boosting.parameters["base_score"] = std::to_string(mean);
  return Trees::fit(rows, costs, boosting);
}

}  // namespace perfcast::models
