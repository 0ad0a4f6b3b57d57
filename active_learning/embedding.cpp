#include "active_learning/embedding.h"

#include <algorithm>
#include <cmath>

namespace perfcast::active_learning {
namespace {

// Enough to find the middle of the hints, and a parameter's smallest size beside 0.
constexpr size_t scale_samples = 64;
// Makes a slope of about 1 likely beforehand.
constexpr double hint_reach = 2;

// `reach` is the powers of e from the middle of a number's range to an end.
models::KernelAxis expected_axis(bool is_word, double reach) {
  constexpr double usual_exponent = 0.4;
  const double least_effect = std::exp(-2);
  return {.stretch = std::exp(-2),
          .jump = std::exp(-4),
          .slope = is_word ? least_effect : std::max(least_effect, std::pow(usual_exponent * reach, 2)),
          .is_word = is_word};
}

models::Domain domain_of(const study::Parameter& parameter) {
  std::vector<models::Example> examples;
  for (size_t step = 0; step <= scale_samples; ++step)
    examples.push_back({{{{"", parameter.value_at(static_cast<double>(step) / scale_samples)}}}});
  return models::find_domains(examples).front();
}

}  // namespace

Embedding::Embedding(const study::Space& space, Hint hint, study::Random& random)
    : space_(space), hint_(std::move(hint)) {
  for (const study::Parameter& parameter : space.parameters()) domains_.push_back(domain_of(parameter));
  if (!hint_) return;
  const std::vector<double> hints = hint_(space.sample(scale_samples, random));
  for (const double seconds : hints) usual_hint_ += std::log(seconds) / static_cast<double>(hints.size());
}

std::vector<models::KernelAxis> Embedding::axes() const {
  std::vector<models::KernelAxis> axes;
  for (size_t place = 0; place < domains_.size(); ++place) {
    const models::Domain& domain = domains_[place];
    const bool is_word = space_.parameters()[place].is_word();
    axes.push_back(expected_axis(is_word, (domain.scaled(domain.max) - domain.scaled(domain.min)) / 2));
  }
  if (hint_) axes.push_back(expected_axis(false, hint_reach));
  return axes;
}

double Embedding::coordinate(size_t parameter, double value) const {
  if (space_.parameters()[parameter].is_word()) return value;
  const models::Domain& domain = domains_[parameter];
  const double low = domain.scaled(domain.min);
  const double high = domain.scaled(domain.max);
  return low < high ? 2 * (domain.scaled(value) - low) / (high - low) - 1 : 0;
}

std::vector<models::FeatureRow> Embedding::places_of(const std::vector<study::Point>& points) const {
  const std::vector<double> hints = hint_ ? hint_(points) : std::vector<double>{};
  std::vector<models::FeatureRow> places = points;
  for (size_t index = 0; index < places.size(); ++index) {
    models::FeatureRow& place = places[index];
    for (size_t axis = 0; axis < place.size(); ++axis) place[axis] = coordinate(axis, place[axis]);
    if (hint_) place.push_back(std::log(hints[index]) - usual_hint_);
  }
  return places;
}

}  // namespace perfcast::active_learning
