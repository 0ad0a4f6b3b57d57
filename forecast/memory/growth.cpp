// A loop's memory grows if its troughs rise from one part of the loop to the next, which buffers that come
// and go do not make them do. Where such buffers are nearly always there, samples find the troughs only by
// chance, so the crests are read too. The first part is left out, as the loop's first iterations touch its
// arrays.
#include "forecast/memory/growth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace perfcast::forecast {
namespace {

using collector::MemoryLevel;
using collector::MemorySample;

constexpr size_t growth_parts = 7;
// Of the whole rise. A part that adds or loses less is flat.
constexpr double flat_share = 0.05;
// The later half's rise over the earlier half's: a line has 1, and a logarithm about 0.4.
constexpr double steady_ratio = 0.6;
constexpr double fading_ratio = 0.3;
// Allocators take address space in smaller pieces, so a larger rise without any is an array being touched.
constexpr double largest_arena_bytes = 2 << 20;
// The meter may see the filled pages this much later.
constexpr double metering_seconds = 0.15;
// A container that doubles holds its old and its new array at once. A smaller rise than this could hide that.
constexpr double doubling_ratio = 2;
constexpr double telling_rise_bytes = 16 << 20;
// For a pace that differs from the probe's.
constexpr double growth_margin = 1.2;

// What the job holds from one moment to another, and its probe did not.
struct UnseenBytes {
  double from = 0;
  double until = 0;
  double bytes = 0;
  const Saving* cause = nullptr;
};

enum class Edge { troughs, crests };

class MemoryCourse {
 public:
  MemoryCourse(const std::vector<MemorySample>& samples, bool is_highest)
      : samples_(samples), is_highest_(is_highest) {}

  void credit(const Saving& saving) {
    for (const Saving& inner : saving.within) credit(inner);
    if (saving.own_seconds <= 0 || saving.last_check <= saving.start) return;
    if (const double bytes = std::max(growth_of(saving, Edge::troughs), growth_of(saving, Edge::crests));
        bytes > 0)
      unseen_.push_back({saving.end, freed(saving), bytes, &saving});
  }

  double peak() const {
    double most = 0;
    for (const MemorySample& sample : samples_)
      most = std::max(most, sample.level.bytes + unseen_at(sample.seconds));
    for (const UnseenBytes& one : unseen_)
      most = std::max(most, held_at(one.cause->last_check).bytes + unseen_at(one.from));
    return most;
  }

  const std::vector<UnseenBytes>& unseen() const { return unseen_; }

 private:
  std::span<const MemorySample> between(double from, double to) const {
    const auto after = [&](double moment) {
      return std::ranges::upper_bound(samples_, moment, {}, &MemorySample::seconds);
    };
    return {after(from), after(to)};
  }

  MemoryLevel held_at(double moment) const {
    const auto before = between(-INFINITY, moment);
    return before.empty() ? MemoryLevel{} : before.back().level;
  }

  double unseen_at(double moment) const {
    double bytes = 0;
    for (const UnseenBytes& one : unseen_) bytes += one.from <= moment && moment <= one.until ? one.bytes : 0;
    return bytes;
  }

  double level(double from, double to, Edge edge) const {
    double found = held_at(from).own_bytes + unseen_at(from);
    for (const MemorySample& sample : between(from, to)) {
      const double bytes = sample.level.own_bytes + unseen_at(sample.seconds);
      found = edge == Edge::troughs ? std::min(found, bytes) : std::max(found, bytes);
    }
    return found;
  }

  // When the job gave back what the loop had gained.
  double freed(const Saving& saving) const {
    const double half_way = held_at((saving.start + saving.last_check) / 2).own_bytes;
    for (const MemorySample& sample : between(saving.end, saving.process_end)) {
      if (sample.level.own_bytes < half_way) return std::nextafter(sample.seconds, 0);
    }
    return std::max(saving.process_end, saving.end);
  }

  bool shows_doubling(double from, double to, double rise) const {
    double most = 0;
    for (const MemorySample& sample : between(from, to)) {
      const double mapped = held_at(to).bytes - held_at(to).own_bytes;
      if (most - sample.level.own_bytes > rise / 8) return true;
      most = std::max({most, sample.level.own_bytes, sample.level.bytes - mapped});
    }
    return rise < telling_rise_bytes;
  }

  double growth_of(const Saving& saving, Edge edge) const {
    const double part = (saving.last_check - saving.start) / (growth_parts + 1);
    std::array<double, growth_parts> levels{};
    for (size_t i = 0; i < growth_parts; ++i) {
      const double from = saving.start + static_cast<double>(i + 1) * part;
      levels[i] = level(from, from + part, edge);
    }
    const double rise = levels.back() - levels.front();
    double rising_parts = 0;
    for (size_t i = 1; i < growth_parts; ++i) {
      if (levels[i] - levels[i - 1] < -flat_share * rise) return 0;
      rising_parts += levels[i] - levels[i - 1] > flat_share * rise;
    }
    // A crest may also be a buffer that came late, so only a rise in nearly every part counts.
    if (rise <= 0 || rising_parts < (edge == Edge::troughs ? 2 : growth_parts - 2)) return 0;

    const double later = levels.back() - levels[growth_parts / 2];
    const double ratio = later / (rise - later);
    // How many times as long as in the probe the loop runs on.
    const double longer =
        saving.own_seconds / (saving.last_check - saving.start + saving.seconds - saving.own_seconds);
    const double whole = static_cast<double>(growth_parts + 1) / (growth_parts - 1);
    double bytes = 0;
    if (saving.rare_turns > 0 && rising_parts <= growth_parts / 2.0) {
      bytes = rise / rising_parts * saving.rare_turns;
    } else if (ratio >= (is_highest_ ? fading_ratio : steady_ratio)) {
      bytes = (ratio < steady_ratio ? 2 * later : rise) * whole * longer;
    } else {
      bytes = later * std::log2(1 + longer);
    }

    const double from = saving.start + part;
    const MemoryLevel last = held_at(saving.last_check);
    const bool fills_arrays = last.reserved_bytes <= held_at(from).reserved_bytes &&
                              last.own_bytes - held_at(from).own_bytes > largest_arena_bytes;
    if (is_highest_)
      bytes *=
          !fills_arrays && shows_doubling(from, saving.last_check, rise) ? doubling_ratio : growth_margin;
    if (!fills_arrays) return bytes;
    double filled = 0;
    for (const MemorySample& sample : between(saving.last_check, saving.end + metering_seconds))
      filled = std::max(filled, sample.level.own_bytes - last.own_bytes);
    return std::min(bytes, last.reserved_bytes - last.own_bytes) - filled;
  }

  const std::vector<MemorySample>& samples_;
  bool is_highest_;
  std::vector<UnseenBytes> unseen_;
};

}  // namespace

GrownPeak grown_peak(const std::vector<MemorySample>& samples, const std::vector<Saving>& savings) {
  MemoryCourse likely(samples, false);
  MemoryCourse highest(samples, true);
  for (const Saving& saving : savings) {
    likely.credit(saving);
    highest.credit(saving);
  }
  GrownPeak peak{likely.peak(), std::max(likely.peak(), highest.peak())};
  const auto most = std::ranges::max_element(likely.unseen(), {}, &UnseenBytes::bytes);
  if (most != likely.unseen().end())
    std::tie(peak.grown_bytes, peak.grows_in) = std::pair(most->bytes, most->cause->place);
  return peak;
}

}  // namespace perfcast::forecast
