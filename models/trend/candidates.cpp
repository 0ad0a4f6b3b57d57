#include "models/trend/candidates.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string_view>
#include <unordered_map>

namespace perfcast::models {
namespace {

// Columns whose directions are this close differ by 2% of their spread, which timing noise hides.
constexpr double duplicate_distance = 0.02;
// A number that moves by less than 2% is a clock or an address; it could matter only by a wild exponent.
constexpr double least_reach = 0.01;
// A column whose variation lies in two runs could only ever explain them away as outliers.
constexpr double largest_share_of_two = 0.85;
// An estimate that more runs lack cannot carry the trend.
constexpr double largest_absent_share = 0.1;

using ColumnDirection = std::vector<double>;

double dot(const ColumnDirection& a, const ColumnDirection& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The column centred and of length 1; empty if it is constant.
ColumnDirection direction_of(const std::vector<FeatureRow>& rows, size_t column) {
  ColumnDirection direction;
  for (const FeatureRow& row : rows) direction.push_back(std::isnan(row[column]) ? 0 : row[column]);
  const double mean = std::reduce(direction.begin(), direction.end()) / static_cast<double>(rows.size());
  for (double& value : direction) value -= mean;
  const double length = std::sqrt(dot(direction, direction));
  if (length == 0) return {};
  for (double& value : direction) value /= length;
  return direction;
}

bool rests_on_two_runs(ColumnDirection direction) {
  for (double& value : direction) value *= value;
  std::ranges::partial_sort(direction, direction.begin() + 2, std::greater{});
  return direction[0] + direction[1] > largest_share_of_two;
}

// Directions that are close are also close in their first element, which spares comparing all pairs.
class DistinctDirections {
 public:
  bool insert(ColumnDirection direction) {
    const double key = std::abs(direction[0]);
    const auto last = directions_.upper_bound(key + duplicate_distance);
    for (auto other = directions_.lower_bound(key - duplicate_distance); other != last; ++other) {
      if (is_near(direction, other->second, 1) || is_near(direction, other->second, -1)) return false;
    }
    directions_.emplace(key, std::move(direction));
    return true;
  }

 private:
  static bool is_near(const ColumnDirection& a, const ColumnDirection& b, double sign) {
    double squares = 0;
    for (size_t index = 0; index < a.size(); ++index) {
      squares += (a[index] - sign * b[index]) * (a[index] - sign * b[index]);
      if (squares > duplicate_distance * duplicate_distance) return false;
    }
    return true;
  }

  std::multimap<double, ColumnDirection> directions_;
};

bool can_estimate(const std::vector<FeatureRow>& rows, const Encoding& encoding, size_t column) {
  const auto absent =
      std::ranges::count_if(rows, [&](const FeatureRow& row) { return std::isnan(row[column]); });
  return encoding.is_logarithm(column) &&
         static_cast<double>(absent) <= largest_absent_share * static_cast<double>(rows.size());
}

// Half of the prior is spread evenly, as in the extended BIC. The other half falls off with the place
// among the first `preferred` candidates, so an early input needs less evidence and wins a tie.
void set_costs(std::vector<Pick>& candidates, size_t preferred) {
  const auto count = static_cast<double>(candidates.size());
  const double harmonic_sum = 1 + std::log(std::max(1.0, static_cast<double>(preferred)));
  for (size_t place = 0; place < candidates.size(); ++place) {
    const double early = place < preferred ? 1 / (static_cast<double>(place + 1) * harmonic_sum) : 0;
    candidates[place].cost = -2 * std::log((1 / count + early) / 2);
  }
}

}  // namespace

Candidates find_candidates(const std::vector<FeatureRow>& rows, const Encoding& encoding,
                           const FitOptions& options) {
  std::unordered_map<std::string_view, size_t> places;
  for (const std::string& input : options.preferred) places.emplace(input, places.size());
  std::vector<std::pair<size_t, size_t>> order;
  for (size_t column = 0; column < encoding.columns.size(); ++column) {
    const auto found = places.find(encoding.domain_of(column).input);
    order.emplace_back(found == places.end() ? places.size() : found->second, column);
  }
  std::ranges::sort(order);

  Candidates candidates;
  DistinctDirections distinct;
  size_t preferred = 0;
  for (const auto& [place, column] : order) {
    if (std::ranges::count(options.estimates, encoding.domain_of(column).input) > 0 &&
        can_estimate(rows, encoding, column)) {
      candidates.estimates.push_back(column);
      continue;
    }
    if (options.select) {
      const Column& described = encoding.columns[column];
      if (described.kind == Column::Kind::number && described.reach < least_reach) continue;
      ColumnDirection direction = direction_of(rows, column);
      if (direction.empty() || rests_on_two_runs(direction) || !distinct.insert(std::move(direction)))
        continue;
    }
    candidates.lines.push_back({.factor = {column}});
    if (place < places.size()) ++preferred;
  }
  set_costs(candidates.lines, preferred);
  return candidates;
}

}  // namespace perfcast::models
