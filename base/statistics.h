// What stands for many values: a quantile, or an even choice of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace perfcast::base {

// Between the two nearest values. There must be at least one.
inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<size_t>(rank)], values[static_cast<size_t>(std::ceil(rank))],
                   rank - std::floor(rank));
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

// All of them, or `most` at even steps from the first to the last. `most` is at least 2.
template <typename Item>
std::vector<Item> evenly_chosen(const std::vector<Item>& items, size_t most) {
  if (items.size() <= most) return items;
  std::vector<Item> chosen;
  chosen.reserve(most);
  for (size_t step = 0; step < most; ++step) chosen.push_back(items[step * (items.size() - 1) / (most - 1)]);
  return chosen;
}

}  // namespace perfcast::base
