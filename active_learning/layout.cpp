#include "active_learning/layout.h"

#include <cmath>

namespace perfcast::active_learning {
namespace {

// Enough to find the middle of the hints, and a parameter's smallest size beside 0.
constexpr size_t scale_samples = 64;
// Makes a slope of about 1 likely beforehand.
constexpr double hint_reach = 2;

models::Domain domain_of(const study::Parameter& parameter) {
  std::vector<models::Example> examples;
  for (size_t step = 0; step <= scale_samples; ++step)
    examples.push_back({{{{"", parameter.value_at(static_cast<double>(step) / scale_samples)}}}});
  return models::find_domains(examples).front();
}

}  // namespace

Layout::Layout(const study::Space& space, Hint hint, study::Random& random)
    : space_(space), hint_(std::move(hint)) {
  for (const study::Parameter& parameter : space.parameters()) domains_.push_back(domain_of(parameter));
  if (!hint_) return;
  const std::vector<double> hints = hint_(space.sample(scale_samples, random));
  for (const double seconds : hints) usual_hint_ += std::log(seconds) / static_cast<double>(hints.size());
}

std::vector<models::Covariance::Axis> Layout::axes() const {
  std::vector<models::Covariance::Axis> axes;
  for (size_t place = 0; place < domains_.size(); ++place) {
    const models::Domain& domain = domains_[place];
    axes.push_back(
        {space_.parameters()[place].is_word(), (domain.scaled(domain.max) - domain.scaled(domain.min)) / 2});
  }
  if (hint_) axes.push_back({.reach = hint_reach});
  return axes;
}

double Layout::coordinate(size_t parameter, double value) const {
  if (space_.parameters()[parameter].is_word()) return value;
  const models::Domain& domain = domains_[parameter];
  const double low = domain.scaled(domain.min);
  const double high = domain.scaled(domain.max);
  return low < high ? 2 * (domain.scaled(value) - low) / (high - low) - 1 : 0;
}

std::vector<models::Coordinates> Layout::places_of(const std::vector<study::Point>& points) const {
  const std::vector<double> hints = hint_ ? hint_(points) : std::vector<double>{};
  std::vector<models::Coordinates> places = points;
  for (size_t index = 0; index < places.size(); ++index) {
    models::Coordinates& place = places[index];
    for (size_t axis = 0; axis < place.size(); ++axis) place[axis] = coordinate(axis, place[axis]);
    if (hint_) place.push_back(std::log(hints[index]) - usual_hint_);
  }
  return places;
}

}  // namespace perfcast::active_learning
