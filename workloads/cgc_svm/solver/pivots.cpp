#include "workloads/cgc_svm/solver/pivots.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "workloads/program/random.h"

namespace perfcast::workloads::svm {
namespace {

// Rows race with exponential times, at their residuals as rates. The order of arrival is a weighted draw.
struct Arrival {
  double time;
  uint64_t place;  // in the file

  bool operator<(const Arrival& other) const {
    return time != other.time ? time < other.time : place < other.place;
  }
};

void keep_earliest(std::vector<Arrival>& arrivals, size_t count) {
  std::sort(arrivals.begin(), arrivals.end());
  arrivals.resize(std::min(count, arrivals.size()));
}

std::vector<Arrival> race_rows(const std::vector<double>& residuals, size_t count, uint64_t seed,
                               Hardware& hardware) {
  const RankPlace job = hardware.ranks.in_job();
  std::vector<std::vector<Arrival>> by_thread(hardware.pipeline.threads);
  hardware.share_out(residuals.size(), [&](size_t first, size_t end, int thread) {
    std::vector<Arrival> early;
    double latest = INFINITY;
    for (size_t row = first; row < end; ++row) {
      if (residuals[row] <= 0) continue;
      const uint64_t place = row * job.count + job.rank;
      const double time = -std::log(1 - SeededRandom(seed, place).uniform()) / residuals[row];
      if (time <= latest) early.push_back({time, place});
      if (early.size() < 2 * count) continue;
      keep_earliest(early, count);
      latest = early.back().time;
    }
    by_thread[thread] = std::move(early);
  });
  std::vector<Arrival> arrivals;
  for (const auto& early : by_thread) arrivals.insert(arrivals.end(), early.begin(), early.end());
  keep_earliest(arrivals, count);

  std::vector<uint64_t> words;
  for (const auto& [time, place] : arrivals)
    words.insert(words.end(), {std::bit_cast<uint64_t>(time), place});
  words = hardware.gather(words);
  arrivals.clear();
  for (size_t i = 0; i < words.size(); i += 2)
    arrivals.push_back({std::bit_cast<double>(words[i]), words[i + 1]});
  keep_earliest(arrivals, count);
  return arrivals;
}

}  // namespace

Samples draw_candidates(const Samples& samples, const std::vector<double>& residuals, size_t count,
                        uint64_t seed, Hardware& hardware) {
  const std::vector<Arrival> drawn = race_rows(residuals, count, seed, hardware);
  const RankPlace job = hardware.ranks.in_job();
  std::vector<uint64_t> words;  // for each entry: its row's turn in the draw, its feature and its value
  for (uint64_t turn = 0; turn < drawn.size(); ++turn) {
    if (static_cast<int>(drawn[turn].place % job.count) != job.rank) continue;
    const size_t row = drawn[turn].place / job.count;
    for (size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i)
      words.insert(words.end(), {turn, samples.features[i], std::bit_cast<uint64_t>(samples.values[i])});
  }
  words = hardware.gather(words);
  std::vector<SparseVector> points(drawn.size());
  for (size_t i = 0; i < words.size(); i += 3)
    points[words[i]].push_back({words[i + 1], std::bit_cast<double>(words[i + 2])});

  Samples candidates{points.size(), std::vector<double>(points.size(), 1)};
  for (const SparseVector& point : points) {
    for (const auto& [feature, value] : point) {
      candidates.features.push_back(feature);
      candidates.values.push_back(value);
    }
    candidates.starts.push_back(candidates.features.size());
  }
  return candidates;
}

std::vector<SparseVector> points_of(const Samples& samples) {
  std::vector<SparseVector> points(samples.size());
  for (size_t row = 0; row < samples.size(); ++row) {
    for (size_t i = samples.starts[row]; i < samples.starts[row + 1]; ++i)
      points[row].push_back({samples.features[i], samples.values[i]});
  }
  return points;
}

}  // namespace perfcast::workloads::svm
