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
Products products_for(double trips, const ProgramValues& values) {
  Products found;
  const auto add = [&](bool fits, std::vector<std::string> product) {
    if (fits && found.size() < most_products) found.push_back(std::move(product));
  };
  for (const double border : {0.0, 2.0}) {
    for (const auto& [name, value] : values)
      add(std::abs(value - trips) <= std::min(border, value / 8), {name});
    if (!found.empty()) return found;
  }
  std::multimap<double, std::string> by_value;
  for (const auto& [name, value] : values) by_value.emplace(value, name);
  for (const auto& [value, name] : by_value) {
    add(value * value * value == trips, {name, name, name});
    const auto other = value * value <= trips ? by_value.find(trips / value) : by_value.end();
    if (other != by_value.end()) add(true, {name, other->first == value ? name : other->second});
  }
  if (!found.empty()) return found;
  for (const double share : {0.5, 1 / 3.0, 2 / 3.0}) {
    for (const auto& [name, value] : values)
      add(value > most_fixed_trips && std::abs(share * value - trips) <= 1.5, {name});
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

std::vector<models::Extent> find_extents(double entries, double iterations, std::vector<double> inner,
                                         const ProgramValues& values) {
  ProgramValues sizes = values;
  std::erase_if(sizes, [](const auto& value) { return value.second < least_size; });
  std::vector<models::Extent> extents = {{iterations / entries, products_for(iterations / entries, sizes)}};
  std::ranges::sort(inner);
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
