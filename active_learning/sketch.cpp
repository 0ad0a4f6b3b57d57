#include "active_learning/sketch.h"

#include <algorithm>

namespace perfcast::active_learning {
namespace {

// Redrawing costs the square of this. Of more trials, an even share stands for all.
constexpr size_t most_readings = 800;

}  // namespace

Sketch::Sketch(const Layout& layout, Reader reader)
    : layout_(layout), reader_(std::move(reader)), covariance_(layout.axes()) {}

void Sketch::redraw(const study::History& history, const std::vector<models::Coordinates>& sites) {
  const std::vector<study::Trial>& trials = history.trials();
  const size_t count = std::min(trials.size(), most_readings);
  std::vector<study::Point> points;
  std::vector<models::SiteReading> readings;
  for (size_t index = 0; index < count; ++index) {
    const study::Trial& trial = trials[index * trials.size() / count];
    points.push_back(trial.point);
    readings.push_back(reader_(trial));
  }
  const std::vector<models::Coordinates> places = layout_.places_of(points);
  for (size_t index = 0; index < count; ++index) readings[index].place = places[index];
  // A bound is judged by the readings before it, and a trial without a value must not mislead those after it.
  std::ranges::stable_sort(readings, {}, [](const models::SiteReading& reading) {
    return std::pair(!reading.value, reading.lower_bound);
  });
  covariance_.tune(readings);
  kriging_.emplace(covariance_, sites, readings);
  trials_seen_ = trials.size();
  readings_ = count;
  numbers_.clear();
  follow(history);
}

void Sketch::follow(const study::History& history) {
  for (; trials_seen_ < history.trials().size(); ++trials_seen_) {
    const study::Trial& trial = history.trials()[trials_seen_];
    const size_t number = number_of(trial.point);
    const models::SiteReading reading = reader_(trial);
    if (reading.value) kriging_->settle(number, *reading.value, reading.lower_bound);
  }
  for (const study::Point& point : history.running()) number_of(point);
}

size_t Sketch::number_of(const study::Point& point) {
  const auto [entry, is_new] = numbers_.try_emplace(point, readings_);
  if (is_new) {
    kriging_->add({layout_.places_of({point}).front()});
    ++readings_;
  }
  return entry->second;
}

}  // namespace perfcast::active_learning
