#include "instrument/runtime/skip/sampling.h"

#include <algorithm>
#include <bit>

#include "instrument/runtime/clock.h"

namespace perfcast::runtime {
namespace {

// A loop's later entries are sampled more lightly, as the loop around them averages over several.
constexpr uint64_t first_sample_ns = 200 * millisecond;
constexpr uint64_t repeat_sample_ns = 40 * millisecond;
// An entry that is about to end is not worth false data.
constexpr double least_saving_ns = 1e9;
// Samples that take this long are taken further apart, and so are all once the loop has had its time.
constexpr uint64_t slow_sample_ns = 500 * millisecond;
constexpr uint64_t slowest_sample_ns = 2 * second;
constexpr uint64_t patience_ns = 8 * second;
constexpr double steady_ratio = 1.15;
// After a landing the pace may be any, so the gaps between checks start at 1 and grow by this factor.
constexpr uint64_t gap_growth = 8;
// Periodic work may begin after a warm-up, or stop. So it is sampled early, in the middle and late, unless it
// takes this long, or in a later entry is slow.
constexpr uint64_t dearest_periodic_ns = 3 * second;
constexpr uint8_t all_parts = 7;
// A loop that may not jump runs on to such work, if that is so near.
constexpr uint64_t longest_wait_ns = 20 * second;

double closeness(const SkipTerms& terms) { return terms.order ? terms.order->closeness : 1; }

uint64_t scaled(uint64_t amount, double factor) {
  return static_cast<uint64_t>(static_cast<double>(amount) * factor);
}

uint64_t sample_ns(const SkipTerms& terms) {
  return scaled(terms.is_repeat ? repeat_sample_ns : first_sample_ns, closeness(terms));
}

uint64_t iterations_in(uint64_t ns, double pace) {
  return static_cast<uint64_t>(static_cast<double>(ns) / std::max(pace, 0.1)) + 1;
}

int periods_in(const SkipTerms& terms) {
  int count = 0;
  while (terms.order && count < trace::most_periods && terms.order->periods[count].length > 0) ++count;
  return count;
}

// The rarest period whose work that iteration does, or -1.
int period_due(uint64_t iteration, const SkipTerms& terms) {
  int index = periods_in(terms) - 1;
  while (index >= 0 && !terms.order->periods[index].is_due_in(iteration)) --index;
  return index;
}

uint64_t end_of(const SkipTerms& terms) {
  const uint64_t leaves_at = terms.order ? terms.order->iterations : 0;
  return leaves_at > 0 && (terms.trips == 0 || leaves_at < terms.trips) ? leaves_at : terms.trips;
}

// One of the bits of `all_parts`.
uint8_t part_with(uint64_t iteration, int period, const SkipTerms& terms) {
  const uint64_t end = end_of(terms);
  if (iteration + std::max(terms.order->periods[period].length, end / 4) >= end) return 4;
  return iteration >= end / 5 * 2 ? 2 : 1;
}

}  // namespace

void LoopSampler::observe(uint64_t position, uint64_t ns, const SkipTerms& terms) {
  const uint64_t from = position_;
  position_ = position;
  if (has_jumped_) skipping_ns_ += ns;
  if (const int period = period_due(from, terms);
      period >= 0 && position - from <= terms.periodic_iterations) {
    const bool is_dear = ns >= (terms.is_repeat ? slow_sample_ns : dearest_periodic_ns);
    sampled_parts_[period] |= is_dear ? all_parts : part_with(from, period, terms);
    return;
  }
  // A loop's first iteration is unlike the others, and the first after a jump finds the caches cold.
  const bool warms_up = from == 0 || (from == landed_ && 4 * pace_ < static_cast<double>(sample_ns(terms)));
  latest_pace_ = static_cast<double>(ns) / static_cast<double>(position - from);
  if (warms_up) return;
  sample_iterations_ += position - from;
  sample_ns_ += ns;
  // The last gap was chosen to fill it, which it may just miss.
  if (4 * sample_ns_ < 3 * sample_ns(terms)) return;
  earlier_pace_ = pace_;
  pace_ = static_cast<double>(sample_ns_) / static_cast<double>(sample_iterations_);
  last_sample_ns_ = sample_ns_;
  sample_iterations_ = sample_ns_ = 0;
  has_sample_ = true;
}

uint64_t LoopSampler::gap_from(uint64_t position, const SkipTerms& terms) const {
  if (period_due(position, terms) >= 0) return terms.periodic_iterations;
  if (position != position_) return 1;
  uint64_t gap = iterations_in(sample_ns(terms) - std::min(sample_ns_, sample_ns(terms)), latest_pace_);
  gap = std::min(gap, std::max<uint64_t>(gap_growth * (position - landed_), 1));
  // A rank that has not asked the others yet checks at powers of two, and finds their moves there.
  if (!has_jumped_) gap = std::min(gap, std::bit_ceil(position + 1) - position);
  for (int index = 0; index < periods_in(terms); ++index)
    gap = std::min(gap, terms.order->periods[index].next_from(position) - position);
  return gap;
}

uint64_t LoopSampler::stride(uint64_t end, const SkipTerms& terms) const {
  const bool is_steady =
      earlier_pace_ == 0 || std::max(pace_, earlier_pace_) < steady_ratio * std::min(pace_, earlier_pace_);
  const double patience = std::max(closeness(terms), 1.0);
  if (last_sample_ns_ >= scaled(slowest_sample_ns, patience)) return end / (is_steady ? 2 : 4);
  if (skipping_ns_ >= scaled(patience_ns, patience * patience)) return end / 4;
  // A pace that changes at the start mostly does so by the logarithm of the iteration.
  if (last_sample_ns_ >= scaled(slow_sample_ns, patience) ||
      (terms.is_repeat && is_steady && earlier_pace_ > 0))
    return is_steady ? end / 4 : std::min(end / 5, 7 * position_);
  return is_steady ? std::min(end / 8, 7 * position_) : std::min(end / 16, 2 * position_);
}

// The last iteration up to the target that does work which is yet to be sampled, and no rarer work.
uint64_t LoopSampler::periodic_landing(uint64_t target, const SkipTerms& terms) const {
  uint64_t soonest = target;
  for (int index = 0; index < periods_in(terms); ++index) {
    const trace::Period& period = terms.order->periods[index];
    if (period.next_from(position_) > target) continue;
    uint64_t due = period.next_from(target + 1) - period.length;
    if (period_due(due, terms) != index && due >= position_ + period.length) due -= period.length;
    if (period_due(due, terms) == index && !(sampled_parts_[index] & part_with(due, index, terms)))
      soonest = std::min(soonest, due);
  }
  return soonest;
}

bool LoopSampler::awaits_periodic_work(uint64_t end, const SkipTerms& terms) const {
  for (int index = 0; index < periods_in(terms); ++index) {
    const trace::Period& period = terms.order->periods[index];
    const uint64_t due = period.next_from(position_);
    if (sampled_parts_[index] == 0 && period.length < end && due < end && period_due(due, terms) == index &&
        due - position_ < iterations_in(longest_wait_ns, pace_))
      return true;
  }
  return false;
}

uint64_t LoopSampler::landing(uint64_t end, const SkipTerms& terms) const {
  const uint64_t sample = iterations_in(sample_ns(terms), pace_);
  uint64_t target = position_ + std::max(scaled(stride(end, terms), 1 / closeness(terms)), sample);
  if (!terms.is_open_ended) {
    // The last sample ends ahead of the last iteration, which may do the work of closing.
    const uint64_t reserve = sample + 1 + (sample > 4 ? 1 : 0);
    if (position_ + reserve >= end) return position_;
    if (target + 2 * reserve >= end) target = end - reserve;
  }
  const bool is_worth_it =
      has_jumped_ || (end > position_ && static_cast<double>(end - position_) * pace_ >=
                                             least_saving_ns * std::min(closeness(terms), 1.0));
  return is_worth_it ? periodic_landing(target, terms) : position_;
}

Step LoopSampler::choose(const SkipTerms& terms) const {
  const uint64_t leaves_at = terms.order ? terms.order->iterations : 0;
  const uint64_t end = end_of(terms);
  uint64_t at = position_;
  if (terms.order && end > 0 && has_sample_) {
    if (terms.order->may_jump) {
      at = landing(end, terms);
    } else if (position_ + 1 < end && !awaits_periodic_work(end, terms)) {
      return {trace::leave_loop, 0};
    }
  }
  if (leaves_at > 0 && at >= leaves_at && has_jumped_) return {trace::leave_loop, 0};
  uint64_t next = at + gap_from(at, terms);
  if (terms.order && !terms.is_open_ended && at < end) next = std::min(next, std::max(end - 1, at + 1));
  return {at, next};
}

void LoopSampler::take(const Step& step) {
  if (step.landing == position_ || step.landing == trace::leave_loop) return;
  position_ = landed_ = step.landing;
  has_jumped_ = true;
  has_sample_ = false;
  sample_iterations_ = sample_ns_ = 0;
}

}  // namespace perfcast::runtime
