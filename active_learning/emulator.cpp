#include "active_learning/emulator.h"

#include <algorithm>
#include <cmath>

namespace perfcast::active_learning {
namespace {

using models::GpObservation;

// A refit costs the square of this. Of more trials, an even share stands for all.
constexpr size_t most_observations = 800;
// Fitting the kernel costs the cube of this, and more observations hardly change it.
constexpr size_t most_for_kernel = 160;
// Each fit goes on from the last, so a few steps are enough.
constexpr models::Rprop ascent{.steps = 6, .first_stride = 0.4, .growth = 1};

// It suits log seconds, and is firm enough that a few early trials cannot rule an axis out for good. Nothing
// is known of the level.
models::KernelPrior prior_for(const Embedding& embedding) {
  return {.median = {.axes = embedding.axes(),
                     .level = 100,
                     .signal = std::exp(-1.5),
                     .noise = std::exp(-5),
                     .jitter = 1e-5},
          .signal = 1,
          .noise = 1,
          .lengths = 1,
          .slopes = 1};
}

}  // namespace

Emulator::Emulator(const Embedding& embedding, Reader reader)
    : embedding_(embedding),
      reader_(std::move(reader)),
      prior_(prior_for(embedding)),
      kernel_(prior_.median) {}

void Emulator::fit_kernel(const std::vector<GpObservation>& observations) {
  std::vector<GpObservation> some;
  double sum = 0;
  for (size_t index = 0; index < observations.size(); index += observations.size() / most_for_kernel + 1) {
    if (observations[index].value) sum += *some.emplace_back(observations[index]).value;
  }
  if (some.size() < 2) return;
  for (GpObservation& observation : some) *observation.value -= sum / static_cast<double>(some.size());
  kernel_ = models::fit_kernel<double>(some, prior_, kernel_, ascent).last;
}

void Emulator::refit(const study::History& history, const std::vector<models::FeatureRow>& sites) {
  const std::vector<study::Trial>& trials = history.trials();
  const size_t count = std::min(trials.size(), most_observations);
  std::vector<study::Point> points;
  std::vector<GpObservation> observations;
  for (size_t index = 0; index < count; ++index) {
    const study::Trial& trial = trials[index * trials.size() / count];
    points.push_back(trial.point);
    observations.push_back(reader_(trial));
  }
  const std::vector<models::FeatureRow> places = embedding_.places_of(points);
  for (size_t index = 0; index < count; ++index) observations[index].point = places[index];
  // A bound is judged by those before it, and a trial without a value must not mislead those after it.
  std::ranges::stable_sort(observations, {},
                           [](const GpObservation& one) { return std::pair(!one.value, one.lower_bound); });
  fit_kernel(observations);
  kriging_.emplace(kernel_, sites, std::move(observations));
  trials_seen_ = trials.size();
  numbers_.clear();
  follow(history);
}

void Emulator::follow(const study::History& history) {
  for (; trials_seen_ < history.trials().size(); ++trials_seen_) {
    const study::Trial& trial = history.trials()[trials_seen_];
    const size_t number = number_of(trial.point);
    const GpObservation observation = reader_(trial);
    if (observation.value) kriging_->settle(number, *observation.value, observation.lower_bound);
  }
  for (const study::Point& point : history.running()) number_of(point);
}

size_t Emulator::number_of(const study::Point& point) {
  const auto [entry, is_new] = numbers_.try_emplace(point);
  if (is_new) entry->second = kriging_->add({embedding_.places_of({point}).front()});
  return entry->second;
}

}  // namespace perfcast::active_learning
