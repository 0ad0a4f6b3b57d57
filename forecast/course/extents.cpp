#include "forecast/course/extents.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "instrument/trace/view.h"

namespace perfcast::forecast {
namespace {

using Products = std::vector<std::vector<std::string>>;

// Smaller numbers are equal by chance.
constexpr double least_size = 3;
// A loop that goes round no more often than this, by no value, is one over a cell's corners or the like.
constexpr double most_fixed_trips = 32;
constexpr size_t most_products = 12;

// A loop may leave out a border, run over a triangle, or take every second.
Products products_for(double trips, const SizeIndex& sizes) {
  Products found;
  const auto add_near = [&](double value, double margin) {
    for (auto size = sizes.lower_bound(value - margin);
         size != sizes.end() && size->first <= value + margin && found.size() < most_products; ++size)
      found.push_back({size->second});
  };
  add_near(trips, 0);
  if (found.empty()) add_near(trips, std::min(2.0, trips / 8));
  if (!found.empty()) return found;
  for (const auto& [value, name] : sizes) {
    if (value * value > trips || found.size() >= most_products) break;
    if (value * value * value == trips) found.push_back({name, name, name});
    if (const auto other = sizes.find(trips / value); other != sizes.end())
      found.push_back({name, other->first == value ? name : other->second});
  }
  for (const double share : {0.5, 1 / 3.0, 2 / 3.0}) {
    if (found.empty() && trips / share > most_fixed_trips) add_near(trips / share, 1.5 / share);
  }
  return found;
}

}  // namespace

ProgramValues sizes_in(const collector::Timeline& timeline) {
  ProgramValues values;
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::Series& series : process.series) {
      const double value = series.changes.back().value;
      const bool is_size = series.kind == trace::Kind::value && value >= 1 && value == std::trunc(value) &&
                           (series.role == trace::Role::none || series.role == trace::Role::bound);
      if (is_size) values[series.name] = std::max(values[series.name], value);
    }
  }
  return values;
}

SizeIndex index_of(const ProgramValues& values) {
  SizeIndex sizes;
  for (const auto& [name, value] : values) {
    if (value >= least_size) sizes.emplace(value, name);
  }
  return sizes;
}

std::vector<models::Extent> find_extents(double entries, double iterations, std::vector<double> inner,
                                         const SizeIndex& sizes) {
  std::vector<models::Extent> extents = {{iterations / entries, products_for(iterations / entries, sizes)}};
  std::ranges::sort(inner);
  inner.erase(std::ranges::unique(inner).begin(), inner.end());
  double reached = iterations;
  for (const double count : inner) {
    // Of loops side by side, the one that leads to the busiest.
    const double trips = count / reached;
    const double rest = inner.back() / count;
    Products products = trips >= least_size ? products_for(trips, sizes) : Products();
    if (products.empty() || (rest > 1 && rest < least_size)) continue;
    extents.push_back({trips, std::move(products)});
    reached = count;
  }
  if (!inner.empty() && inner.back() > most_fixed_trips * reached)
    extents.push_back({inner.back() / reached});
  return extents;
}

Growth growth_of(const models::CoursePhase& phase, const ProgramValues& then, const ProgramValues& now) {
  Growth growth{.is_guessed = true};
  for (const models::Extent& extent : phase.extents) {
    std::vector<double> logs;
    for (const std::vector<std::string>& product : extent.products) {
      double sum = 0;
      for (const std::string& name : product)
        sum += now.contains(name) && then.contains(name) ? std::log(now.at(name) / then.at(name)) : NAN;
      if (std::isfinite(sum)) logs.push_back(sum);
    }
    growth.is_explained &= !logs.empty() || (extent.products.empty() && extent.trips <= most_fixed_trips);
    if (logs.empty()) continue;
    growth.is_guessed = false;
    growth.ratio *= std::exp(base::median(logs));
    growth.deviation = std::hypot(growth.deviation, (std::ranges::max(logs) - std::ranges::min(logs)) / 2);
  }
  return growth;
}

}  // namespace perfcast::forecast
