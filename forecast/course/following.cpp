#include "forecast/course/following.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "forecast/course/extents.h"
#include "forecast/progress/whole_run.h"

namespace perfcast::forecast {
namespace {

using models::CoursePhase;

// Starting and ending a process or MPI take this long whatever the job's size.
constexpr double fixed_pause_seconds = 0.3;
// Deviations of the logarithm: of a phase in another run, of one whose size nothing explains, and for each
// power of e by which one has grown, as caches then serve it differently.
constexpr double repeat_deviation = 0.04;
constexpr double guess_deviation = 0.6;
constexpr double deviation_per_growth = 0.08;
// The speed of one phase says this much of another's, where the sizes differ.
constexpr double shared_speed = 0.5;
// A speed counts by half once it has been watched for this share of what is to come.
constexpr double telling_share = 0.03;
// Or for so many iterations, as the curve knows single ones only roughly.
constexpr double telling_iterations = 4;
// A job that takes this many times as long as the same command did has other input.
constexpr double outlasting_ratio = 2;

double time_share(const CoursePhase& phase, double done) {
  const auto after = std::ranges::upper_bound(phase.curve, done, {}, &std::pair<double, double>::first);
  const auto [from, reached] = after == phase.curve.begin() ? std::pair(0.0, 0.0) : *std::prev(after);
  const auto [to, goal] = after == phase.curve.end() ? std::pair(1.0, 1.0) : *after;
  return done >= 1 ? 1 : std::lerp(reached, goal, (done - from) / (to - from));
}

Interval around(double seconds, double deviation, double confidence) {
  return seconds > 0 ? interval_of({{seconds, deviation}}, confidence) : Interval{};
}

// The variance of the logarithm of the windows' costs over those that a curve gives them.
double misfit_of(const std::vector<PaceMark>& clock, const auto& share_at) {
  constexpr double window_ratio = 1.5;
  constexpr double longest_ratio = 60;
  double sum = 0;
  double squares = 0;
  double count = 0;
  const PaceMark* to = &clock.back();
  for (auto from = clock.rbegin();
       from != clock.rend() && from->iteration * longest_ratio > clock.back().iteration; ++from) {
    if (from->iteration * window_ratio > to->iteration || from->iteration < 2) continue;
    const double level =
        std::log((to->total - from->total) / (share_at(to->iteration) - share_at(from->iteration)));
    sum += level, squares += level * level, ++count;
    to = &*from;
  }
  constexpr double least_noise = 0.05;
  return least_noise * least_noise + (count < 2 ? 0 : squares / count - sum * sum / count / count);
}

class CourseFollower {
 public:
  CourseFollower(const Precedent& precedent, const collector::Timeline& timeline, double now,
                 double confidence)
      : course_(precedent.course),
        stage_number_(count_stages(timeline) - 1),
        stage_(stage_of(timeline, stage_number_)),
        values_(sizes_in(stage_)),
        now_(now),
        confidence_(confidence),
        is_same_(precedent.is_same_command && now < outlasting_ratio * course_.seconds) {
    for (const CoursePhase& phase : course_.phases) find(phase);
  }

  std::optional<Interval> end(const std::optional<Projection>& own) {
    if (!latest_) return std::nullopt;
    const Projection* projection = running_ && own && own->follows.feature == latest_->loop ? &*own : nullptr;
    if (projection && projection->exit == Approach::counted && !projection->may_end_sooner &&
        latest_->entries == 1 && latest_->iterations > 0 &&
        std::abs(projection->iterations - latest_->iterations) > 1 + latest_->iterations / 50)
      is_same_ = false;
    std::optional<Interval> left = running_ ? rest_of_entry(projection) : Interval{};
    if (own && !projection && (!left || left->median < own->end.low - now_)) left = own->end + -now_;
    if (!left) return std::nullopt;
    const Interval later = later_work();
    if (!running_ && !own && !is_same_ && later.median < now_) return std::nullopt;
    Interval end = *left + later + now_;
    // Between two phases nothing shows how much of the pause is over.
    if (is_same_ && !running_ && end.median < course_.seconds)
      end = around(course_.seconds - now_, std::hypot(repeat_deviation, now_ / course_.seconds / 2),
                   confidence_) +
            now_;
    return end;
  }

 private:
  void find(const CoursePhase& phase) {
    for (const trace::Trace& process : stage_.traces) {
      const bool is_there = phase.stage == stage_number_ &&
                            std::ranges::count(process.series, phase.loop, &trace::Series::name) > 0;
      if (!is_there) continue;
      const trace::TraceView view(process);
      const trace::Series* entries = view.find(feature_name(phase.loop, trace::Quantity::entries));
      entries_[&phase] = entries ? entries->changes.back().value : 1;
      std::optional<Phase> seen = read_phase(view, phase.loop, last_snapshot(process));
      const double started = process.started - stage_.launched;
      if (process.ended || (seen && !seen->is_known_to_run && seen->has_stalled())) seen.reset();
      if (seen || !running_) latest_ = &phase;
      if (seen)
        std::tie(running_, started_, done_) =
            std::tuple(std::move(seen), started, view.find(phase.loop)->changes.back().value);
      return;
    }
  }

  // The clock's last seven eighths, and the share of the phase that they took before.
  std::pair<double, double> window_of(double iterations) const {
    const std::vector<PaceMark>& clock = running_->history.clock;
    const auto from =
        std::ranges::upper_bound(clock, clock.back().iteration / pace_window_ratio, {}, &PaceMark::iteration);
    const PaceMark& first = from == clock.begin() ? *from : *std::prev(from);
    return {clock.back().total - first.total, time_share(*latest_, clock.back().iteration / iterations) -
                                                  time_share(*latest_, first.iteration / iterations)};
  }

  // How far to trust the earlier curve against an even pace, by how each fits what the loop has done so far.
  double weight_of_curve(double iterations, double seconds) const {
    if (latest_->curve.empty()) return 0;
    const std::vector<PaceMark>& clock = running_->history.clock;
    const double even = misfit_of(clock, [](double done) { return done; });
    const double curved =
        misfit_of(clock, [&](double done) { return time_share(*latest_, done / iterations); });
    // A run of about the same length is much the better guide.
    constexpr double odds_of_a_like_run = 30;
    const double odds =
        odds_of_a_like_run * std::pow(std::min(seconds / latest_->seconds, latest_->seconds / seconds), 2) +
        0.2;
    return 1 / (1 + std::pow(curved / even, 2) / odds);
  }

  std::optional<Interval> rest_of_entry(const Projection* projection) {
    const CoursePhase& phase = *latest_;
    const Growth growth = is_same_ ? Growth{} : growth_of(phase, course_.values, values_);
    const double expected = growth.ratio * phase.seconds / phase.entries;
    const double spent = now_ - started_ - running_->entered();
    if (is_same_ && phase.entries > 1 && phase.iterations > done_) {
      entries_[&phase] = phase.entries;
      return around(phase.seconds * (1 - done_ / phase.iterations), 2 * repeat_deviation, confidence_);
    }
    const bool knows_count = is_same_ && phase.entries == 1 && phase.iterations > running_->done();
    const double iterations = knows_count ? phase.iterations : projection ? projection->iterations : 0;
    const auto [watched, share] =
        iterations > 0 && running_->done() >= 2 ? window_of(iterations) : std::pair(0.0, 0.0);
    std::optional<Interval> left;
    if (projection) left = projection->end + -now_;
    if (share > 0 && running_->entries == 1 && phase.entries == 1) {
      const double rest = 1 - time_share(phase, running_->done() / iterations);
      const double behind = now_ - started_ - running_->history.clock.back().total;
      if (knows_count || (is_same_ && projection->exit == Approach::counted && !projection->may_end_sooner)) {
        const double speed = watched / (share * expected);
        speed_ = std::pow(speed, share / (share + telling_share * rest) * running_->done() /
                                     (running_->done() + telling_iterations));
        const double deviation = std::hypot(repeat_deviation, std::log(speed) / 2);
        return around(std::max(speed_ * expected * rest - behind, 0.0), deviation, confidence_);
      }
      left = bent(*left, std::max(watched / share * rest - behind, 1e-3),
                  weight_of_curve(iterations, watched / share));
    }
    if (left && !(knows_count && spent < expected)) {  // A count that is a guess says nothing of the speed.
      const bool is_counted = projection->exit == Approach::counted && !projection->may_end_sooner;
      const double ratio = (spent + left->median) / expected;
      grown_ = is_counted ? ratio * growth.ratio : growth.ratio;
      if (is_counted && !is_same_) speed_ = ratio;
      is_explained_ = growth.is_explained;
      if (is_counted && phase.iterations > 0)
        pace_grown_ = grown_ * phase.iterations / phase.entries / projection->iterations;
      return left;
    }
    grown_ = growth.ratio;
    if (spent > expected || (!is_same_ && (growth.is_guessed || !growth.is_explained))) return std::nullopt;
    return around(expected - spent,
                  deviation_of(phase, growth) * expected / std::max(expected - spent, expected / 5),
                  confidence_);
  }

  // Towards what the curve says, and wide enough for both where neither has all the weight.
  static Interval bent(const Interval& own, double by_curve, double weight) {
    if (own.median <= 0) return own;
    const double ratio = by_curve / own.median;
    Interval left = own.each([&](double seconds) { return seconds * std::pow(ratio, weight); });
    const double doubt =
        std::exp(std::abs(std::log(ratio)) * std::min(2 * std::sqrt(weight * (1 - weight)), 0.5));
    return widened(left, {1 / doubt, 1, doubt, doubt});
  }

  double deviation_of(const CoursePhase& phase, const Growth& growth) const {
    if (is_same_) return std::hypot(repeat_deviation, std::log(speed_) / 2);
    const double unexplained = growth.is_explained && !growth.is_guessed &&
                                       (phase.extents.size() > 1 || latest_->extents.size() == 1)
                                   ? 0
                                   : guess_deviation;
    const double grown = std::abs(std::log(growth.is_guessed ? grown_ : growth.ratio));
    return std::hypot(std::hypot(repeat_deviation, growth.deviation, deviation_per_growth * grown),
                      unexplained * std::min(std::max(grown, std::abs(std::log(grown_))), 2.0),
                      std::log(speed_) / 2);
  }

  // Of a later phase's time, to that in the course.
  double ratio_of(const CoursePhase& phase, const Growth& growth) const {
    if (is_same_) return speed_;
    if (growth.is_guessed) return grown_;
    // Iterations that show no loops grow as those of the phase at hand do, or as all of that does if it sets
    // their data up.
    if (phase.extents.size() == 1) {
      const auto& counts = phase.extents.front().products;
      const bool shares_count =
          std::ranges::find_first_of(counts, latest_->extents.front().products) != counts.end();
      return growth.ratio *
             (shares_count || latest_->extents.size() == 1 ? pace_grown_ : std::sqrt(pace_grown_ * grown_));
    }
    // What no value explains of two phases is likely to be one thing, such as the size of their data.
    if (!is_explained_ || latest_->extents.size() == 1)
      return growth.ratio * (growth.is_explained ? 1 : speed_);
    if (!growth.is_explained) return growth.ratio * std::sqrt(grown_);
    // A nest as deep as the one at hand is likelier to meet the same caches.
    return growth.ratio *
           std::pow(speed_, phase.extents.size() == latest_->extents.size() ? 1 : shared_speed);
  }

  Interval pause_of(double seconds) const {
    if (is_same_) return around(seconds, 2 * repeat_deviation, confidence_);
    const double fixed = std::min(seconds, fixed_pause_seconds);
    return around((seconds - fixed) * std::sqrt(grown_),
                  std::hypot(guess_deviation / 2, std::log(grown_) / 3), confidence_) +
           fixed;
  }

  Interval later_work() const {
    Interval later = pause_of(course_.tail);
    for (const CoursePhase& phase : course_.phases) {
      const bool has_begun = entries_.contains(&phase);
      if (phase.stage < stage_number_ || (!has_begun && &phase < latest_)) continue;
      const double share = has_begun ? std::max(1 - entries_.at(&phase) / phase.entries, 0.0) : 1;
      // Another program's values are not known yet.
      const Growth growth = is_same_ ? Growth{}
                                     : growth_of(phase, course_.values,
                                                 phase.stage == stage_number_ ? values_ : ProgramValues());
      later = later + around(share * phase.seconds * ratio_of(phase, growth), deviation_of(phase, growth),
                             confidence_);
      if (!has_begun && (running_ || &phase != latest_ + 1)) later = later + pause_of(phase.pause);
    }
    return later;
  }

  const models::Course& course_;
  size_t stage_number_;
  collector::Timeline stage_;
  ProgramValues values_;
  double now_;
  double confidence_;
  bool is_same_;
  std::map<const CoursePhase*, double> entries_;  // so far, of those that have begun
  const CoursePhase* latest_ = nullptr;
  std::optional<Phase> running_;  // of that one
  double done_ = 0;               // through all its entries
  double started_ = 0;            // its process
  double speed_ = 1;              // its seconds, over those that the course gives it
  bool is_explained_ = true;
  double pace_grown_ = 1;
  double grown_ = 1;  // and over those that it took before
};

}  // namespace

std::optional<Interval> follow_course(const Precedent& precedent, const collector::Timeline& timeline,
                                      double now, const std::optional<Projection>& own, double confidence) {
  if (count_stages(timeline) > most_course_stages) return std::nullopt;
  return CourseFollower(precedent, timeline, now, confidence).end(own);
}

}  // namespace perfcast::forecast
