#include "collector/printed/counters.h"

#include <algorithm>
#include <cmath>

namespace perfcast::collector {
namespace {

// Beyond so many, the one that has been still for longest gives way, unless it counts passes.
constexpr size_t most_counters = 32;
// A mark lasts when the pass has grown by this share since the one before.
constexpr double mark_growth = 1.0 / 16;
// A pass begins within this share of the total. Any other fall is that of a slower rank.
constexpr double near_start = 0.1;
constexpr double lagging_share = 0.85;
// A rounded percentage or time may be so uneven.
constexpr double uneven_share = 0.35;
// Lines that come within this time were written from a buffer, and only the last is fresh.
constexpr double same_write_seconds = 1e-3;
// One without a title that lasts less is that of a download, or of loading data.
constexpr double brief_bar_seconds = 3;

bool starts_again(const PrintedCounter& counter, double position) {
  const double last = counter.marks.back().position;
  const double total = counter.total.value_or(last);
  return position < last && last > total / 2 &&
         position <= std::max(counter.marks.front().position, near_start * total);
}

// A count with another total, as that of the next file has. Bars without a title may count anything, so two
// of them must be of like lengths, or there be many.
void follow_finished(const std::vector<PrintedCounter>& counters, const Reading& reading,
                     PrintedCounter& fresh) {
  int alike = 0;
  int finished = 0;
  for (const PrintedCounter& one : counters) {
    if (one.kind != reading.kind || one.label != reading.label || !one.total || !reading.total ||
        one.steps == 0 || one.marks.back().position < (1 - near_start) * *one.total ||
        reading.position > std::max(near_start * *reading.total, 1.0))
      continue;
    if (one.label.empty() && one.marks.back().seconds - one.marks.front().seconds < brief_bar_seconds)
      continue;
    ++finished;
    // A known program's first lines count for its last run, until its new process is found.
    const double printed = one.kind == CounterKind::known ? one.marks.front().seconds : one.last_printed;
    fresh.earlier_pass_seconds = std::max(fresh.earlier_pass_seconds, printed);
    if (!one.label.empty() || std::abs(std::log2(*one.total / *reading.total)) < 1)
      alike = std::max(alike, one.passes);
  }
  fresh.passes = 1 + std::max(alike, finished > 2 ? finished : 0);
}

void step(PrintedCounter& counter, const PrintedPosition& mark) {
  std::vector<PrintedPosition>& marks = counter.marks;
  const double length = mark.position - marks.back().position;
  // The first is often from 1 rather than 0.
  if (counter.steps++ < 2) counter.first_step = length;
  counter.even_steps = std::abs(length / counter.first_step - 1) <= uneven_share ? counter.even_steps + 1 : 0;
  counter.longest_gap = std::max(counter.longest_gap, mark.seconds - marks.back().seconds);
  const double began = marks.front().seconds;
  const bool is_close = marks.size() > 2 &&
                        marks.back().seconds - began < (1 + mark_growth) * (marks.end()[-2].seconds - began);
  if (is_close || mark.seconds - marks.back().seconds < same_write_seconds) marks.pop_back();
  marks.push_back(mark);
}

}  // namespace

PrintedCounter& PrintedCounters::take(const Reading& reading, double seconds) {
  const PrintedPosition mark{seconds, reading.position};
  PrintedCounter fresh{.kind = reading.kind,
                       .label = reading.label,
                       .total = reading.total,
                       .marks = {mark},
                       .last_printed = seconds};
  const auto known = std::ranges::find_if(counters_, [&](const PrintedCounter& one) {
    return one.kind == reading.kind && one.label == reading.label && one.total == reading.total;
  });
  if (known == counters_.end()) {
    follow_finished(counters_, reading, fresh);
    if (counters_.size() == most_counters) {
      counters_.erase(std::ranges::min_element(counters_, {}, [](const PrintedCounter& one) {
        return std::pair(one.kind == CounterKind::passes, one.marks.back().seconds);
      }));
    }
    return counters_.emplace_back(fresh);
  }
  if (reading.position > known->marks.back().position) {
    step(*known, mark);
  } else if (starts_again(*known, reading.position)) {
    fresh.passes = known->passes + 1;
    fresh.earlier_pass_seconds = known->last_printed;
    *known = fresh;
  } else if (const double first = known->marks.front().position; reading.position > first) {
    const double way = known->marks.back().position - first;
    known->has_laggard = reading.position - first + 2 * known->first_step < lagging_share * way;
  }
  known->last_printed = seconds;
  return *known;
}

}  // namespace perfcast::collector
