#include "forecast/scale/scan.h"

#include <algorithm>
#include <array>

#include "models/regression/counts.h"

namespace perfcast::forecast {
namespace {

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

// Whatever went wrong at another count may go wrong here, unless a sound one lies between the two.
const ScannedCount* trouble_beside(const Scan& scan, const std::vector<ScannedCount>& sound, size_t ranks) {
  const auto stretch_of = [&](size_t count) {
    return std::ranges::lower_bound(sound, count, {}, &ScannedCount::ranks);
  };
  const auto found = std::ranges::find_if(scan.counts, [&](const ScannedCount& other) {
    return (!other.is_whole() || other.is_crowded) && stretch_of(other.ranks) == stretch_of(ranks);
  });
  return found == scan.counts.end() ? nullptr : &*found;
}

// Where two counts held the same cores, the site gives whole nodes.
size_t cores_for(size_t ranks, const ScannedCount& nearest, const std::vector<ScannedCount>& sound) {
  const auto divided_up = [](size_t whole, size_t part) { return (whole + part - 1) / part; };
  const auto twin = std::ranges::adjacent_find(sound, {}, &ScannedCount::cores);
  const size_t node = twin == sound.end() ? 1 : twin->cores;
  size_t cores = divided_up(nearest.cores * ranks, nearest.ranks);
  if (node > 1 && nearest.cores == node && nearest.ranks < node)
    cores = ranks;  // The node had room to spare.
  return divided_up(cores, node) * node;
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array names{"probed", "modelled", "at_least", "failed"};
  return names.at(static_cast<size_t>(basis));
}

const ScannedCount* Scan::first_probed() const {
  const auto found = std::ranges::find(counts, Basis::probed, &ScannedCount::basis);
  return found == counts.end() ? nullptr : &*found;
}

double Scan::speed_up(const ScannedCount& count) const {
  return first_probed()->time.seconds / count.time.seconds;
}

double Scan::efficiency(const ScannedCount& count) const {
  return speed_up(count) * static_cast<double>(first_probed()->ranks) / static_cast<double>(count.ranks);
}

double Scan::probing_core_hours() const {
  double sum = 0;
  for (const ScannedCount& count : counts) sum += count.core_hours_of(count.probe_seconds);
  return sum;
}

bool add_modelled(Scan& scan, const std::vector<size_t>& others) {
  std::vector<ScannedCount> sound = scan.counts;
  std::erase_if(sound,
                [](const ScannedCount& count) { return count.basis != Basis::probed || count.is_crowded; });
  std::vector<models::Example> examples;
  examples.reserve(sound.size());
  for (const ScannedCount& count : sound) examples.push_back({question_at(count.ranks), count.time.seconds});
  if (!models::form_a_ladder(examples, {"ranks"})) return false;
  const models::Regression curve = models::fit_ladder(examples, {"ranks"});

  for (const size_t ranks : others) {
    if (std::ranges::count(scan.counts, ranks, &ScannedCount::ranks) > 0) continue;
    const ScannedCount& nearest = *std::ranges::min_element(sound, {}, [&](const ScannedCount& other) {
      return std::abs(std::log(static_cast<double>(other.ranks) / static_cast<double>(ranks)));
    });
    ScannedCount count{
        .ranks = ranks,
        .cores = cores_for(ranks, nearest, sound),
        .basis = Basis::modelled,
        .time = with_doubt_of(nearest.time, curve.predict({question_at(ranks)}, scan.confidence).front())};
    if (const ScannedCount* trouble = trouble_beside(scan, sound, ranks)) {
      count.time.limit = INFINITY;
      count.notes.push_back(trouble->is_crowded ? "no limit, as it takes for granted more cores than are here"
                                                : "no limit, as there is no whole answer for " +
                                                      std::to_string(trouble->ranks));
    } else if (count.time.no_limit) {
      count.notes.emplace_back("no limit, as it is too far from the probed counts");
    }
    scan.counts.push_back(std::move(count));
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
    if (count.basis == Basis::probed &&
        (choice.fastest == nullptr || count.time.seconds < choice.fastest->time.seconds))
      choice.fastest = &count;
    const bool will_do = scan.deadline ? count.is_whole() && count.time.ends_within(*scan.deadline)
                                       : static_cast<double>(count.ranks) == choice.paying->up_to;
    if (will_do && (choice.count == nullptr || count.core_hours() < choice.count->core_hours()))
      choice.count = &count;
  }
  // Where nodes are given whole, more ranks may be faster and cheaper too.
  for (const ScannedCount& count : scan.counts) {
    if (!scan.deadline && count.basis == Basis::probed && count.time.seconds < choice.count->time.seconds &&
        count.core_hours() <= choice.count->core_hours())
      choice.count = &count;
  }
  return choice;
}

}  // namespace perfcast::forecast
