#include "workloads/bsp_density/ties.h"

#include <cmath>
#include <utility>

#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {
namespace {

// It lets the stretches of a grid whose step doubles meet, and keeps a cluster's edge out of the gap beyond.
constexpr double most_lopsided = 2;

uint64_t spread_axis(PointSet& points, size_t axis, SeededRandom random) {
  std::vector<std::pair<double, uint32_t>> sorted(points.size());
  for (size_t row = 0; row < sorted.size(); ++row) sorted[row] = {points[row][axis], row};
  std::ranges::sort(sorted, {}, &std::pair<double, uint32_t>::first);
  if (sorted.front().first == sorted.back().first) return 0;

  uint64_t moved = 0;
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    const double value = sorted[first].first;
    while (end < sorted.size() && sorted[end].first == value) ++end;
    if (end - first == 1) continue;
    const auto halfway_to = [&](size_t other) { return std::abs(sorted[other].first / 2 - value / 2); };
    const double to_lower = halfway_to(first > 0 ? first - 1 : end);
    const double to_upper = halfway_to(end < sorted.size() ? end : first - 1);
    const double down = std::min(to_lower, most_lopsided * to_upper);
    const double up = std::min(to_upper, most_lopsided * to_lower);
    for (size_t i = first; i < end; ++i) {
      const double place = value + std::lerp(-down, up, random.uniform());
      if (std::isfinite(place)) points[sorted[i].second][axis] = place;
    }
    moved += end - first;
  }
  return moved;
}

}  // namespace

uint64_t spread_ties(PointSet& points, uint64_t seed, Team& team) {
  std::atomic<uint64_t> moved = 0;
  team.deal(points.axes, 1, [&](ItemRange axis, int) {
    moved += spread_axis(points, axis.first, SeededRandom(~seed, axis.first));
  });
  return moved;
}

}  // namespace perfcast::workloads::bsp
