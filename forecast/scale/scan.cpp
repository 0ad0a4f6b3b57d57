#include "forecast/scale/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "models/regression/counts.h"

namespace perfcast::forecast {
namespace {

constexpr double seconds_in_hour = 3600;

models::Question question_at(size_t ranks) { return {{{"ranks", static_cast<double>(ranks)}}}; }

// The curve takes the probed times for measured ones, and the nearest is only as sure as its own interval.
models::Prediction with_doubt_of(const models::Prediction& nearest, models::Prediction time) {
  const auto margin = [&](double models::Prediction::* bound) {
    return std::exp(
        std::hypot(std::log(time.*bound / time.seconds), std::log(nearest.*bound / nearest.seconds)));
  };
  time.low = time.seconds / margin(&models::Prediction::low);
  time.high = time.seconds * margin(&models::Prediction::high);
  time.limit = time.seconds * margin(&models::Prediction::limit);
  return time;
}

// What went wrong at a count beyond the probed ones may go wrong at any other there.
bool is_beside_a_failure(const Scan& scan, size_t ranks) {
  const size_t first = scan.first_probed()->ranks;
  const size_t last = scan.last_probed()->ranks;
  return std::ranges::any_of(scan.counts, [&](const ScannedCount& other) {
    return (other.basis == Basis::failed || other.basis == Basis::at_least) &&
           (std::min(ranks, other.ranks) > last || std::max(ranks, other.ranks) < first);
  });
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array names{"probed", "modelled", "at_least", "crowded", "failed"};
  return names.at(static_cast<size_t>(basis));
}

const ScannedCount* Scan::first_probed() const {
  const auto found = std::ranges::find(counts, Basis::probed, &ScannedCount::basis);
  return found == counts.end() ? nullptr : &*found;
}

const ScannedCount* Scan::last_probed() const {
  const auto found = std::ranges::find(counts.rbegin(), counts.rend(), Basis::probed, &ScannedCount::basis);
  return found == counts.rend() ? nullptr : &*found;
}

double Scan::speed_up(const ScannedCount& count) const {
  return first_probed()->time.seconds / count.time.seconds;
}

double Scan::efficiency(const ScannedCount& count) const {
  return core_hours(*first_probed()) / core_hours(count);
}

double Scan::core_hours(const ScannedCount& count) const {
  return static_cast<double>(count.ranks) * cores_per_rank * count.time.seconds / seconds_in_hour;
}

double Scan::probing_core_hours() const {
  double rank_seconds = 0;
  for (const ScannedCount& count : counts)
    rank_seconds += static_cast<double>(count.ranks) * count.probe_seconds;
  return rank_seconds * cores_per_rank / seconds_in_hour;
}

bool add_modelled(Scan& scan, const std::vector<size_t>& others) {
  std::vector<ScannedCount> probed = scan.counts;
  std::erase_if(probed, [](const ScannedCount& count) { return count.basis != Basis::probed; });
  std::vector<models::Example> examples;
  examples.reserve(probed.size());
  for (const ScannedCount& count : probed) examples.push_back({question_at(count.ranks), count.time.seconds});
  if (!models::form_a_ladder(examples, {"ranks"})) return false;
  const models::Regression curve = models::fit_ladder(examples, {"ranks"});

  const auto model = [&](ScannedCount& count) {
    const auto distance = [&](const ScannedCount& other) {
      return std::abs(std::log(static_cast<double>(other.ranks) / static_cast<double>(count.ranks)));
    };
    count.basis = Basis::modelled;
    count.time = with_doubt_of(std::ranges::min_element(probed, {}, distance)->time,
                               curve.predict({question_at(count.ranks)}, scan.confidence).front());
    if (is_beside_a_failure(scan, count.ranks)) count.time.limit = INFINITY;
  };
  for (ScannedCount& count : scan.counts) {
    if (count.basis == Basis::crowded) model(count);
  }
  for (const size_t ranks : others) {
    if (std::ranges::count(scan.counts, ranks, &ScannedCount::ranks) == 0)
      model(scan.counts.emplace_back(ScannedCount{ranks}));
  }
  std::ranges::sort(scan.counts, {}, &ScannedCount::ranks);
  return true;
}

Choice choose_count(const Scan& scan) {
  std::map<double, double> seconds_by_count;
  for (const ScannedCount& count : scan.counts) {
    if (count.basis == Basis::probed) seconds_by_count[static_cast<double>(count.ranks)] = count.time.seconds;
  }
  if (seconds_by_count.empty()) return {};
  Choice choice{.paying = models::find_paying(seconds_by_count)};
  for (const ScannedCount& count : scan.counts) {
    const bool will_do = scan.deadline ? count.is_whole() && count.time.ends_within(*scan.deadline)
                                       : static_cast<double>(count.ranks) == choice.paying->up_to;
    if (will_do && (choice.count == nullptr || scan.core_hours(count) < scan.core_hours(*choice.count)))
      choice.count = &count;
  }
  return choice;
}

}  // namespace perfcast::forecast
