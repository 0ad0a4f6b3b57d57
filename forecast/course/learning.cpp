#include "forecast/course/learning.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "forecast/course/extents.h"
#include "forecast/progress/phases.h"
#include "forecast/progress/whole_run.h"

namespace perfcast::forecast {
namespace {

using trace::Sample;

// The time by place is sampled, and tells less than a loop's ticks below this.
constexpr double least_sampled_seconds = 0.05;
// The first iterations of a shorter phase show only its cold caches.
constexpr double least_curve_seconds = 0.1;
constexpr size_t most_phases = 40;

// Times are the trace's own.
struct TimedLoop {
  const trace::LoopSeries* loop = nullptr;
  double entries = 1;
  double start = 0;
  double seconds = 0;
  bool is_sampled = false;
  std::vector<Sample> marks;  // iterations done, by then

  double iterations() const { return loop->count->changes.back().value; }
  double first_end() const { return start + seconds / entries; }
  // Until when its first entry has surely run.
  double runs_until() const {
    constexpr double sure_share = 0.9;
    const double marked = entries == 1 ? marks.back().seconds : start;
    return is_sampled || entries > 1 ? std::max(marked, std::lerp(start, first_end(), sure_share / entries))
                                     : marked;
  }
};

std::vector<Sample> marks_of(const trace::LoopSeries& loop) {
  const trace::Series& count = *loop.count;
  std::vector<Sample> all;
  all.reserve(count.ticks.size() + count.changes.size());
  for (const auto& [seconds, value] : count.ticks) all.push_back({seconds, value - 1});
  // A snapshot with the last count may have come long after the loop, but output is stamped as it comes.
  const bool is_stamped = loop.source == trace::CountSource::output;
  for (const auto& [seconds, value] : count.changes) {
    if (is_stamped || value < count.changes.back().value)
      all.push_back({seconds, value - (is_stamped ? 1 : 0.5)});
  }
  std::ranges::sort(all, {}, &Sample::seconds);
  std::vector<Sample> marks;
  for (const Sample& mark : all) {
    if (marks.empty() || (mark.value >= marks.back().value + 1 && mark.seconds > marks.back().seconds))
      marks.push_back(mark);
  }
  return marks;
}

std::optional<TimedLoop> timed(const trace::TraceView& view, const trace::LoopSeries& loop) {
  TimedLoop found{&loop, loop.entries ? loop.entries->changes.back().value : 1};
  if (loop.count->ticks.empty() || found.entries > most_main_entries ||
      found.iterations() < 2 * found.entries)
    return std::nullopt;
  found.marks = marks_of(loop);
  found.start = found.marks.front().seconds;
  // Later marks have the pauses between entries in them.
  std::erase_if(found.marks, [&](const Sample& mark) {
    return found.entries > 1 && mark.value >= std::max(found.iterations() / found.entries / 2, 2.0);
  });
  const auto place = std::ranges::find(view.places(), loop.count->name, &trace::PlaceTime::name);
  found.is_sampled = place != view.places().end() && place->total_seconds >= least_sampled_seconds;
  if (found.marks.size() < 2) return std::nullopt;
  const Sample& last = found.marks.back();
  const Sample& before = found.marks[found.marks.size() - 2];
  const double pace = (last.seconds - before.seconds) / (last.value - before.value);
  const double left = found.iterations() - last.value - (loop.source == trace::CountSource::output ? 1 : 0);
  found.seconds = found.is_sampled ? place->total_seconds : last.seconds - found.start + pace * left;
  return found;
}

std::vector<TimedLoop> outermost_loops(const trace::TraceView& view) {
  std::vector<TimedLoop> all;
  for (const trace::LoopSeries& loop : view.loops()) {
    if (std::optional<TimedLoop> found = timed(view, loop)) all.push_back(std::move(*found));
  }
  std::ranges::sort(all, {}, &TimedLoop::start);
  std::vector<TimedLoop> outermost;
  const auto end_last = [&](double seconds) {
    TimedLoop& last = outermost.back();
    if (last.entries == 1) last.seconds = std::min(last.seconds, seconds - last.start);
  };
  for (TimedLoop& loop : all) {
    if (!outermost.empty() && loop.start < outermost.back().runs_until()) continue;
    if (!outermost.empty()) end_last(loop.start);
    outermost.push_back(std::move(loop));
  }
  if (!outermost.empty()) end_last(last_snapshot(view.process()));
  if (outermost.size() > most_phases) {
    std::ranges::sort(outermost, std::greater(), &TimedLoop::seconds);
    outermost.resize(most_phases);
    std::ranges::sort(outermost, {}, &TimedLoop::start);
  }
  return outermost;
}

// FILE:FUNCTION, of a feature.
std::string_view function_of(std::string_view name) {
  return name.substr(0, name.find(':', name.find(':') + 1));
}

// When each loop began, with its iterations. One without ticks did so with the one above it in its function,
// or else between two snapshots.
std::vector<Sample> starts_in(const trace::TraceView& view) {
  const auto place_of = [](const trace::LoopSeries& loop) {
    return std::pair(function_of(loop.count->name), loop.count->line);
  };
  std::vector<trace::LoopSeries> loops = view.loops();
  std::ranges::stable_sort(loops, {}, place_of);
  std::vector<Sample> starts;
  const trace::LoopSeries* above = nullptr;
  for (const trace::LoopSeries& loop : loops) {
    const std::vector<Sample>& counts = loop.count->changes;
    if (!loop.count->ticks.empty()) above = &loop;
    if (above && place_of(*above).first == place_of(loop).first) {
      starts.push_back({above->count->ticks.front().seconds, counts.back().value});
    } else if (counts.size() > 1) {
      starts.push_back({counts[counts.size() / 2 - 1].seconds, counts.back().value});
    }
  }
  return starts;
}

std::vector<std::pair<double, double>> curve_of(const TimedLoop& loop) {
  std::vector<std::pair<double, double>> curve;
  if (loop.entries > 1 || loop.seconds < least_curve_seconds) return curve;
  for (const auto& [seconds, done] : loop.marks) {
    const double share = (seconds - loop.start) / loop.seconds;
    if (done > 0 && share < 1) curve.emplace_back(done / loop.iterations(), share);
  }
  return curve;
}

// Another phase's bound, or a value of its function, is equal by chance or by one that both come from.
void drop_others_values(std::vector<models::CoursePhase>& phases) {
  for (models::CoursePhase& phase : phases) {
    const auto is_of_another = [&](const std::string& name) {
      return std::ranges::any_of(phases, [&](const models::CoursePhase& other) {
        const std::string_view function = function_of(other.loop);
        return other.loop != phase.loop &&
               (name.starts_with(other.loop + ".") ||
                (function_of(name) == function && function != function_of(phase.loop) &&
                 !function.ends_with(":main")));
      });
    };
    for (models::Extent& extent : phase.extents)
      std::erase_if(extent.products,
                    [&](const auto& product) { return std::ranges::any_of(product, is_of_another); });
  }
}

// The others have done their part, or are at the same work.
const trace::Trace* leader_of(const collector::Timeline& stage) {
  const trace::Trace* leader = nullptr;
  constexpr double longer_ratio = 1.5;
  for (const trace::Trace& process : stage.traces) {
    if ((is_instrumented(process) || is_output(process)) &&
        (!leader || last_snapshot(process) > longer_ratio * last_snapshot(*leader)))
      leader = &process;
  }
  return leader;
}

}  // namespace

void keep_named_values(models::Course& course) {
  std::set<std::string> named;
  for (const models::CoursePhase& phase : course.phases) {
    for (const models::Extent& extent : phase.extents) {
      for (const std::vector<std::string>& product : extent.products)
        named.insert(product.begin(), product.end());
    }
  }
  std::erase_if(course.values, [&](const auto& value) { return !named.contains(value.first); });
}

models::Course course_of(const collector::Timeline& timeline, double seconds) {
  models::Course course{.seconds = seconds};
  const size_t stages = count_stages(timeline);
  double reached = 0;
  double unexplained = seconds;
  for (size_t number = 0; number < stages && stages <= most_course_stages; ++number) {
    const collector::Timeline stage = stage_of(timeline, number);
    const trace::Trace* leader = leader_of(stage);
    if (!leader) continue;
    const trace::TraceView view(*leader);
    const ProgramValues values = sizes_in(stage);
    course.values.insert(values.begin(), values.end());
    const std::vector<TimedLoop> loops = outermost_loops(view);
    std::vector<std::vector<double>> inner(loops.size());
    for (const auto& [start, iterations] : starts_in(view)) {
      const auto next = std::ranges::upper_bound(loops, start, {}, &TimedLoop::start);
      if (next != loops.begin()) inner[next - loops.begin() - 1].push_back(iterations);
    }
    const SizeIndex sizes = index_of(values);
    for (size_t i = 0; i < loops.size(); ++i) {
      const TimedLoop& loop = loops[i];
      const double start = leader->started - timeline.launched + loop.start;
      course.phases.push_back({number, loop.loop->count->name, std::max(start - reached, 0.0), loop.seconds,
                               loop.entries, loop.iterations(),
                               find_extents(loop.entries, loop.iterations(), inner[i], sizes),
                               curve_of(loop)});
      reached = start + loop.seconds / loop.entries;
      unexplained -= loop.seconds;
    }
  }
  // One that is called from several others has been counted with them too.
  for (models::CoursePhase& phase : course.phases)
    phase.seconds *= std::min(seconds / (seconds - unexplained), 1.0);
  // A loop's later entries lie in what would pass for pauses.
  for (models::CoursePhase& phase : course.phases) {
    phase.pause = std::min(phase.pause, std::max(unexplained, 0.0));
    unexplained -= phase.pause;
  }
  course.tail = std::max(unexplained, 0.0);
  drop_others_values(course.phases);
  keep_named_values(course);
  return course;
}

}  // namespace perfcast::forecast
