#include "forecast/progress/phases.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

using trace::CountSource;
using trace::Sample;
using trace::Series;

// A phase has stalled once its current iteration has taken this many of the others, and half as long as all.
constexpr double stalling_iterations = 4;
constexpr double shortest_stall_seconds = 0.02;
// Set-up makes the same calls as the steps, but seldom within this factor of their rate.
constexpr double even_rate_ratio = 2;
constexpr double fewest_even_calls = 4;
// A phase fills memory if the later half of its time has raised the process's peak by this share.
constexpr double filling_share = 0.1;

std::span<const Sample> up_to(std::span<const Sample> samples, double seconds) {
  return {samples.begin(), std::ranges::upper_bound(samples, seconds, {}, &Sample::seconds)};
}

std::optional<double> value_at(const Series* series, double seconds) {
  return series ? series->at(seconds) : std::nullopt;
}

class LoopReader {
 public:
  LoopReader(const trace::TraceView& view, const trace::LoopSeries& loop, double seconds)
      : snapshots_(view.process().snapshots), loop_(loop), count_(*loop.count), seconds_(seconds) {
    const auto free = std::ranges::find(loop_.exits, nullptr, &trace::ExitComparison::bound);
    if (!loop.flags || free == loop_.exits.end()) return;
    for (const trace::ResultTest& test : view.result_tests()) {
      if (const auto sides = as_tolerance(test)) *free = *sides;
    }
  }

  std::optional<Phase> read() {
    const std::optional<double> trips = value_at(loop_.trips, seconds_);
    if (count_.ticks.empty() || !count_.at(seconds_) || trips == 0.0) return std::nullopt;
    phase_ = {.follows = {loop_.source, count_.name, count_.file, count_.line},
              .entries = value_at(loop_.entries, seconds_).value_or(1),
              .first_entered = count_.ticks.front().seconds,
              .advanced = up_to(count_.changes, seconds_).back().seconds,
              .seen = seconds_,
              .is_known_to_run = trips.has_value(),
              .has_flag_exit = loop_.flags != nullptr};
    // Ticks count on through all entries, so a later entry is known only from the snapshot that shows it.
    if (phase_.entries > 1) {
      since_ = up_to(loop_.entries->changes, seconds_).back().seconds;
      before_ = count_.at(since_).value_or(0);
    } else if (trips > 0.0) {
      phase_.trips = trips;
    }
    read_clock();
    if (phase_.history.clock.empty()) return std::nullopt;
    for (unsigned exit = 0; exit < trace::most_exits; ++exit) read_exit(exit);
    return std::move(phase_);
  }

 private:
  // A loop that leaves by a call's result has the tolerance of a function that it calls once in each
  // iteration.
  std::optional<trace::ExitComparison> as_tolerance(const trace::ResultTest& test) const {
    trace::ExitComparison sides = test.sides;
    if (sides.bound->changes.size() > 1) std::swap(sides.cursor, sides.bound);
    const double iterations = count_.at(seconds_).value_or(0);
    const double tolerance = sides.bound->changes.front().value;
    constexpr double stray_share = 0.05;
    const bool fits =
        std::abs(test.count->at(seconds_).value_or(-2) - iterations) <= 1 + stray_share * iterations &&
        sides.bound->changes.size() == 1 && sides.cursor->changes.size() > 1 && tolerance > 0 &&
        tolerance < 1 && sides.cursor->changes.front().value > tolerance;
    return fits ? std::optional(sides) : std::nullopt;
  }

  void read_clock() {
    const bool is_first = phase_.entries == 1;
    // Output is stamped as it comes, but a snapshot falls anywhere within an iteration.
    const double blur = loop_.source == CountSource::output ? 0 : 0.5;
    std::vector<PaceMark> marks;
    for (const Sample& tick : up_to(count_.ticks, seconds_)) {
      if (is_first) marks.push_back({tick.value - 1, tick.seconds});
      if (std::ranges::binary_search(snapshots_, tick.seconds)) phase_.counts.push_back(tick);
    }
    for (const auto& [seconds, count] : up_to(count_.changes, seconds_)) {
      if (seconds >= since_) marks.push_back({count - before_ + (is_first ? blur : 0), seconds, blur});
    }
    std::ranges::stable_sort(marks, {}, &PaceMark::total);
    auto& clock = phase_.history.clock;
    for (const PaceMark& mark : marks) {
      // A tick knows the start of its iteration, and no snapshot close by adds to that.
      while (mark.blur == 0 && !clock.empty() && clock.back().blur > 0 &&
             mark.iteration - clock.back().iteration < 2)
        clock.pop_back();
      if (clock.empty() || (mark.iteration >= clock.back().iteration + 1 && mark.total > clock.back().total))
        clock.push_back(mark);
    }
    // The pace so far tells how much of its current iteration it had done.
    if (clock.size() < 3 || clock.back().blur == 0 || !is_first) return;
    const PaceMark& previous = clock[clock.size() - 2];
    const double pace =
        (previous.total - clock.front().total) / (previous.iteration - clock.front().iteration);
    clock.back().iteration = std::clamp(previous.iteration + (clock.back().total - previous.total) / pace,
                                        clock.back().iteration - blur, clock.back().iteration + blur * 0.99);
  }

  void read_exit(unsigned exit) {
    const auto& [cursor, bound] = loop_.exits[exit];
    const std::optional<double> limit = value_at(bound, seconds_);
    if (!limit) return;
    phase_.has_bound |= *limit != 0;
    std::vector<ExitReading>& readings = phase_.exits[exit];
    if (!value_at(cursor, seconds_)) {
      // A loop over iterators has only its trip count. Any other would have compared by its second iteration.
      // A lean build may lack the cursor too, and then lacks the trips.
      const double done = std::floor(phase_.done());
      if (loop_.trips && exit == 0 && phase_.entries == 1 && done >= 1 && *limit == std::trunc(*limit) &&
          *limit >= done)
        readings = {{0, 0, *limit}, {done, done, *limit}};
      phase_.has_unread_tolerance |= *limit > 0 && *limit < 1;
      // Such as the count of epochs without gain, which is compared only in one of those.
      phase_.has_flag_exit |= loop_.trips && readings.empty() && phase_.done() >= 2;
      return;
    }
    // In a first iteration, a residual still has the value that merely lets the loop start.
    const double first = loop_.source == CountSource::code && phase_.entries == 1 ? 1 : 0;
    for (const double seconds : snapshots_) {
      const double iteration = count_.at(seconds).value_or(-1) - before_;
      if (seconds >= since_ && seconds <= seconds_ && iteration >= first && cursor->at(seconds) &&
          bound->at(seconds))
        readings.push_back({iteration, *cursor->at(seconds), *bound->at(seconds)});
    }
  }

  const std::vector<double>& snapshots_;
  trace::LoopSeries loop_;
  const Series& count_;
  double seconds_;
  double since_ = 0;   // when its latest entry was first seen,
  double before_ = 1;  // and its count by then
  Phase phase_;
};

double rate_over(std::span<const Sample> counts) {
  return (counts.back().value - counts.front().value) / (counts.back().seconds - counts.front().seconds);
}

// The latest of a count's samples over which it has grown evenly.
std::span<const Sample> even_stretch(std::span<const Sample> counts) {
  size_t from = counts.size() - 2;
  for (; from > 0; --from) {
    const std::span<const Sample> later = counts.subspan(from);
    const double calls = counts[from].value - counts[from - 1].value;
    const double expected = rate_over(later) * (counts[from].seconds - counts[from - 1].seconds);
    const bool too_few_to_tell = later.back().value - later.front().value < fewest_even_calls;
    if (!too_few_to_tell &&
        (calls - 1 > even_rate_ratio * expected || (calls + 1) * even_rate_ratio < expected))
      break;
  }
  return counts.subspan(from);
}

std::optional<Phase> read_calls(const trace::TraceView& view, const trace::Call& call, double seconds) {
  constexpr size_t fewest_samples = 3;
  std::span<const Sample> counts = up_to(call.count->changes, seconds);
  if (counts.size() >= fewest_samples) counts = even_stretch(counts);
  if (call.polls() || counts.size() < fewest_samples ||
      counts.back().value - counts.front().value < fewest_even_calls)
    return std::nullopt;
  const Sample& first = counts.front();
  // Those before the stretch were steps too, as far as there was time for them.
  const double earlier = std::clamp(rate_over(counts) * (first.seconds - view.ready_at()), 0.0, first.value);
  Phase phase{.follows = {call.source, call.count->name},
              .first_entered = first.seconds - earlier / rate_over(counts),
              .advanced = counts.back().seconds,
              .seen = seconds,
              .counts = {counts.begin(), counts.end()}};
  for (const Sample& sample : counts)
    phase.history.clock.push_back({earlier + sample.value - first.value, sample.seconds, 0.5});
  return phase;
}

// What the rest of the process has done meanwhile.
void read_surroundings(const trace::TraceView& view, Phase& phase) {
  for (const auto& [seconds, count] : phase.counts) {
    if (phase.entries == 1) phase.history.work.push_back({count - 1, view.iterations_at(seconds)});
  }
  const Series* memory = view.find(trace::peak_memory_bytes);
  const std::optional<double> half_way = value_at(memory, (phase.entered() + phase.seen) / 2);
  phase.fills_memory = half_way && memory->at(phase.seen) > (1 + filling_share) * *half_way;
}

}  // namespace

std::string describe(const Followed& followed) {
  if (followed.source == CountSource::output) return "the job's output";
  if (followed.is_call()) return "calls of " + followed.name();
  return "the loop at " + followed.where();
}

double Phase::mean_pace() const {
  return (history.clock.back().total - entered()) / std::max(done() - history.clock.front().iteration, 1.0);
}

bool Phase::has_stalled() const {
  return !is_in_first_iteration() &&
         seen - advanced > std::max({stalling_iterations * mean_pace(),
                                     (history.clock.back().total - entered()) / 2, shortest_stall_seconds});
}

std::vector<Phase> read_phases(const trace::TraceView& view, double seconds) {
  std::vector<Phase> phases;
  for (const trace::LoopSeries& loop : view.loops()) {
    std::optional<Phase> phase = LoopReader(view, loop, seconds).read();
    if (!phase) continue;
    if (!phase->has_stalled()) read_surroundings(view, *phase);
    phases.push_back(std::move(*phase));
  }
  for (const trace::Call& call : view.calls()) {
    if (auto phase = read_calls(view, call, seconds)) phases.push_back(std::move(*phase));
  }
  std::ranges::stable_sort(phases, std::greater(), &Phase::entered);
  return phases;
}

std::optional<Phase> read_phase(const trace::TraceView& view, std::string_view feature, double seconds) {
  for (const trace::LoopSeries& loop : view.loops()) {
    if (loop.count->name == feature) return LoopReader(view, loop, seconds).read();
  }
  for (const trace::Call& call : view.calls()) {
    if (call.count->name == feature) return read_calls(view, call, seconds);
  }
  return std::nullopt;
}

std::vector<std::string> features_of_loop(const std::string& loop) {
  using trace::Quantity;
  std::vector<std::string> names = {loop, feature_name(loop, Quantity::trips),
                                    feature_name(loop, Quantity::flags)};
  for (unsigned exit = 0; exit < trace::most_exits; ++exit) {
    for (const Quantity side : {Quantity::bound, Quantity::cursor})
      names.push_back(feature_name(loop, side, exit));
  }
  return names;
}

}  // namespace perfcast::forecast
