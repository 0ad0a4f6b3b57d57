#include "forecast/skip/credit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/statistics.h"

namespace perfcast::forecast {
namespace {

// A busy machine's pauses stay below these.
constexpr double spike_ratio = 2;
constexpr double least_spike_seconds = 1.5;
constexpr double least_new_cost_seconds = 0.5;

// Of a window, once the periodic work of an inner loop is taken off.
constexpr double least_own_share = 1e-3;

// From one check to the next.
struct CheckWindow {
  uint64_t from = 0;
  uint64_t to = 0;
  double seconds = 0;
  bool follows_jump = false;

  double iterations() const { return static_cast<double>(to - from); }
};

struct PaceSample {
  double iteration = 0;  // its middle
  double pace = 0;
};

double on_line(const PaceSample& from, const PaceSample& to, double iteration) {
  return std::lerp(from.pace, to.pace, (iteration - from.iteration) / (to.iteration - from.iteration));
}

double turns_in(const trace::Period& period, uint64_t from, uint64_t to) {
  const uint64_t first = period.next_from(from);
  const uint64_t turns = first < to ? (to - 1 - first) / period.length + 1 : 0;
  return static_cast<double>(turns);
}

double mean_of(const std::vector<double>& values) {
  return values.empty() ? 0 : std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

class VisitReader {
 public:
  VisitReader(const trace::LoopVisit& visit, std::vector<PeriodicTest> tests,
              const std::vector<InnerWork>& inner, const TrueSpan& span)
      : visit_(visit), tests_(std::move(tests)), inner_(inner) {
    // The last iteration may do the work of closing, and the exit does not tell whether it was whole.
    const size_t count = visit.checks.size() - (visit.ending == trace::VisitEnd::exit ? 1 : 0);
    for (size_t i = 1; i < count; ++i) {
      const trace::LoopCheck& start = visit.checks[i - 1];
      const trace::LoopCheck& end = visit.checks[i];
      if (end.position > start.landing) add_window(start, end, span(start.resumed, end.arrived));
    }
    take_samples();
    if (!samples_.empty()) return;
    tests_.clear();  // Every window has some of their work.
    take_samples();
    const trace::LoopCheck& first = visit.checks.front();
    if (samples_.empty())
      samples_ = {
          {0, span(visit.entered, first.arrived) / std::max(static_cast<double>(first.position), 1.0)}};
  }

  // The commonest first, so that its cost is known where a rarer one's work comes with it. The work may begin
  // only after a warm-up, so each third of the loop counts as one sample, and a new cost replaces those of
  // earlier entries.
  void sample_periodic_work(uint64_t iterations, PeriodicCosts& costs) const {
    for (size_t index = 0; index < tests_.size(); ++index) {
      std::array<std::vector<double>, 3> thirds;
      for (const CheckWindow& window : windows_) {
        const auto turns = [&](size_t test) { return turns_in(tests_[test].period, window.from, window.to); };
        bool is_rarest = window.to - window.from <= 2 && turns(index) > 0;
        double excess = window.seconds - integral(window.from, window.to);
        for (size_t other = 0; other < tests_.size(); ++other) {
          if (other > index && turns(other) > 0) is_rarest = false;
          if (other < index) excess -= turns(other) * cost_of(other, costs);
        }
        if (is_rarest)
          thirds[std::min<uint64_t>(3 * window.from / std::max<uint64_t>(iterations, 1), 2)].push_back(
              excess / turns(index));
      }
      std::vector<double>& seen = costs[tests_[index].place.feature];
      const auto* first = std::ranges::find_if(thirds, [](const auto& third) { return !third.empty(); });
      if (first == thirds.end()) continue;
      if (!seen.empty() && mean_of(*first) > spike_ratio * std::ranges::max(seen) + least_new_cost_seconds)
        seen.clear();
      for (const std::vector<double>& third : thirds) {
        if (!third.empty()) seen.push_back(mean_of(third));
      }
    }
  }

  VisitCredit credit(uint64_t iterations, PeriodicCosts& costs) const {
    const uint64_t reached = visit_.checks.back().landing;
    // An exit in its last iteration comes ahead of that iteration's check.
    const bool is_done = visit_.ending == trace::VisitEnd::exit && reached + 1 >= iterations;
    const uint64_t end = std::max(iterations, reached);
    VisitCredit credit{.iterations = static_cast<double>(end),
                       .pace = integral(0, end) / std::max(static_cast<double>(end), 1.0),
                       .first_pace = samples_.front().pace,
                       .last_pace = samples_.back().pace,
                       .has_spike = has_spike() || lacks_inner_work_,
                       .scatter = scatter(),
                       .curve = curve(end)};
    const auto add = [&](uint64_t from, uint64_t to) {
      double seconds = integral(from, to) + inner_seconds(from, to);
      for (size_t test = 0; test < tests_.size(); ++test)
        seconds += turns_in(tests_[test].period, from, to) * cost_of(test, costs);
      credit.seconds += seconds;
      credit.least += static_cast<double>(to - from) * std::ranges::min(samples_, {}, &PaceSample::pace).pace;
      credit.deviation = std::hypot(credit.deviation, deviation_over(from, to));
      return seconds;
    };
    for (const trace::LoopCheck& check : visit_.checks) {
      if (check.jumps()) add(check.position, check.landing);
      credit.seconds -= check.resumed - check.arrived;
    }
    if (!is_done) credit.rest = add(reached, end);
    for (const CheckWindow& window : warm_ups_)
      credit.seconds += integral(window.from, window.to) - window.seconds;
    for (size_t test = 0; test < tests_.size(); ++test) {
      const double turns = turns_in(tests_[test].period, 0, end);
      credit.periodic.push_back({tests_[test], turns * cost_of(test, costs)});
      const std::vector<double>& seen = costs[tests_[test].place.feature];
      if (seen.size() > 1)
        credit.deviation =
            std::hypot(credit.deviation, turns * (std::ranges::max(seen) - std::ranges::min(seen)) /
                                             static_cast<double>(seen.size()));
    }
    for (const auto& [test, cost] : inner_)
      credit.periodic.push_back({test, test.turns_between(0, end) * cost});
    return credit;
  }

 private:
  double inner_seconds(uint64_t from, uint64_t to) const {
    double seconds = 0;
    for (const auto& [test, cost] : inner_) seconds += test.turns_between(from, to) * cost;
    return seconds;
  }

  void add_window(const trace::LoopCheck& start, const trace::LoopCheck& end, double seconds) {
    const double rest = seconds - inner_seconds(start.landing, end.position);
    lacks_inner_work_ |= rest < 0;
    windows_.push_back(
        {start.landing, end.position, std::max(rest, least_own_share * seconds), start.jumps()});
  }

  double cost_of(size_t test, PeriodicCosts& costs) const {
    return std::max(mean_of(costs[tests_[test].place.feature]), 0.0);
  }

  // By the median distance of a window from the line through its neighbours, which neither a drift nor a
  // switch moves.
  std::optional<double> scatter() const {
    constexpr double shortest_window_seconds = 0.03;
    constexpr size_t fewest_misfits = 4;
    constexpr double median_misfit = 0.826;  // in deviations, for normal noise
    std::vector<PaceSample> paces;
    for (const CheckWindow& window : windows_) {
      if (window.seconds >= shortest_window_seconds && !is_periodic(window))
        paces.push_back({static_cast<double>(window.from) + window.iterations() / 2,
                         window.seconds / window.iterations()});
    }
    std::vector<double> misfits;
    for (size_t i = 1; i + 1 < paces.size(); ++i)
      misfits.push_back(
          std::abs(std::log(paces[i].pace / on_line(paces[i - 1], paces[i + 1], paces[i].iteration))));
    return misfits.size() < fewest_misfits ? std::nullopt
                                           : std::optional(base::median(misfits) / median_misfit);
  }

  std::vector<std::pair<double, double>> curve(uint64_t end) const {
    std::vector<std::pair<double, double>> points;
    const double whole = integral(0, end);
    for (const PaceSample& sample : samples_) {
      const auto done = static_cast<uint64_t>(sample.iteration);
      if (done > 0 && done < end && samples_.size() > 2)
        points.emplace_back(static_cast<double>(done) / static_cast<double>(end), integral(0, done) / whole);
    }
    return points;
  }

  // The first iteration after a jump may do the work of those left out, which is no spike.
  bool has_spike() const {
    const auto pace_of = [&](size_t index) { return windows_[index].seconds / windows_[index].iterations(); };
    for (size_t i = 0; i + 1 < windows_.size(); ++i) {
      const CheckWindow& window = windows_[i];
      const double around = std::max(i > 0 ? pace_of(i - 1) : INFINITY, pace_of(i + 1));
      const double usual = around * static_cast<double>(window.to - (i > 0 ? windows_[i - 1].to : 0));
      if (!is_periodic(window) && window.seconds > spike_ratio * usual + least_spike_seconds) return true;
    }
    return false;
  }

  bool is_periodic(const CheckWindow& window) const {
    return std::ranges::any_of(
        tests_, [&](const PeriodicTest& test) { return turns_in(test.period, window.from, window.to) > 0; });
  }

  // One for each stretch between jumps. Of the first, which the probe has watched, only the later half
  // counts.
  void take_samples() {
    for (auto from = windows_.begin(); from != windows_.end();) {
      const auto to = std::find_if(from + 1, windows_.end(), std::mem_fn(&CheckWindow::follows_jump));
      const uint64_t last = std::prev(to)->to;
      constexpr uint64_t fewest_with_warm_up = 4;
      if (from->follows_jump && last - from->from > fewest_with_warm_up && from + 1 != to &&
          !is_periodic(*from))
        warm_ups_.push_back(*from++);
      const bool is_watched = from == windows_.begin() && !from->follows_jump;
      double iterations = 0;
      double moment = 0;
      double seconds = 0;
      for (auto window = to; window != from;) {
        --window;
        if (is_watched && iterations > 0 && 2 * window->from < last) break;
        if (is_periodic(*window)) continue;
        iterations += window->iterations();
        moment += window->iterations() * (static_cast<double>(window->from) + window->iterations() / 2);
        seconds += window->seconds;
      }
      if (iterations > 0) samples_.push_back({moment / iterations, seconds / iterations});
      from = to;
    }
  }

  double pace_at(double iteration) const {
    const auto after = std::ranges::upper_bound(samples_, iteration, {}, &PaceSample::iteration);
    if (after == samples_.begin()) return after->pace;
    const PaceSample& before = *std::prev(after);
    if (after == samples_.end()) return before.pace;
    // A switch at one iteration changes the pace at once.
    for (const PeriodicTest& test : tests_) {
      const auto switched = static_cast<double>(test.period.remainder);
      if (test.is_once() && before.iteration < switched && switched < after->iteration)
        return iteration < switched ? before.pace : after->pace;
    }
    const double line = on_line(before, *after, iteration);
    constexpr double long_stride_ratio = 1.5;
    if (after->pace >= before.pace || after->iteration < long_stride_ratio * before.iteration) return line;
    // A cost that falls over a long stride from the start lies between a line and a power law.
    const double way = std::log(iteration / before.iteration) / std::log(after->iteration / before.iteration);
    return (line + before.pace * std::pow(after->pace / before.pace, way)) / 2;
  }

  double integral(uint64_t from, uint64_t to) const {
    auto at = static_cast<double>(from);
    double seconds = 0;
    const auto go_to = [&](double next) {
      next = std::clamp(next, at, static_cast<double>(to));
      constexpr int parts = 8;
      for (int part = 0; part < parts && next > at; ++part)
        seconds += (next - at) / parts * pace_at(std::lerp(at, next, (part + 0.5) / parts));
      at = next;
    };
    for (const PaceSample& sample : samples_) go_to(sample.iteration);
    go_to(static_cast<double>(to));
    return seconds;
  }

  // How far the samples around a stretch lie from the line through their neighbours, which a steady drift
  // does not raise.
  double deviation_over(uint64_t from, uint64_t to) const {
    if (samples_.size() < 2) return 0;
    const auto after =
        std::ranges::upper_bound(samples_, static_cast<double>(from), {}, &PaceSample::iteration);
    double misfit = std::abs(samples_[1].pace - samples_[0].pace);
    if (samples_.size() > 2) {
      const auto middle = std::clamp(after, samples_.begin() + 1, samples_.end() - 2);
      misfit = std::abs(middle->pace - on_line(*std::prev(middle), *std::next(middle), middle->iteration));
    }
    return misfit * static_cast<double>(to - from);
  }

  const trace::LoopVisit& visit_;
  std::vector<PeriodicTest> tests_;
  const std::vector<InnerWork>& inner_;
  bool lacks_inner_work_ = false;  // A window is too short for what was due in it.
  std::vector<CheckWindow> windows_;
  std::vector<CheckWindow> warm_ups_;  // They count at the pace around them, whatever they took.
  std::vector<PaceSample> samples_;    // never empty
};

}  // namespace

VisitCredit credit_of(const trace::LoopVisit& visit, uint64_t iterations,
                      const std::vector<PeriodicTest>& tests, const TrueSpan& span, PeriodicCosts& costs,
                      const std::vector<InnerWork>& inner) {
  const VisitReader reader(visit, tests, inner, span);
  reader.sample_periodic_work(iterations, costs);
  return reader.credit(iterations, costs);
}

}  // namespace perfcast::forecast
