#include "workloads/paramserver/learners/conditioning.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/paramserver/server/server.h"

namespace perfcast::workloads::paramserver {
namespace {

// A rarer feature's mean is small beside its spread. At most 16 rows' worth of features are this common.
constexpr double least_centred_frequency = 1.0 / 16;
// The eigenvalue needs one right digit. Noise in a sample this large raises it by at most a quarter.
constexpr int power_rounds = 8;
constexpr size_t sampled_batches = 4;

// Per slot: its rows, their summed lengths, and its summed squares about the centre.
std::vector<double> sum_moments(const Keys& keys, const BatchedRows& rows, const std::vector<double>& means) {
  std::vector<double> moments(3 * keys.slot_count());
  for (size_t row = 0; row < rows.labels.size(); ++row) {
    for (size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
      const size_t slot = rows.slots[i];
      moments[3 * slot] += 1;
      moments[3 * slot + 1] += static_cast<double>(rows.starts[row + 1] - rows.starts[row] + 1);
      moments[3 * slot + 2] += (rows.values[i] - means[slot]) * (rows.values[i] - means[slot]);
    }
  }
  return keys.sum_by_row(moments, 3);
}

// Multiplies the table's vector by the sample's covariance into `product`. Gives the sample's squared scores.
double multiply(ParameterServer& server, const BatchedRows& rows, size_t sample,
                const std::vector<Centre>& centres, std::vector<double>& product) {
  double offset = 0;
  for (const Centre& centre : centres) offset += centre.mean * server.get(0, centre.slot)[0];
  double scores = 0;
  double squares = 0;
  for (size_t row = 0; row < sample; ++row) {
    double score = -offset;
    for (size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
      score += rows.values[i] * server.get(0, rows.slots[i])[0];
    }
    for (size_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
      product[rows.slots[i]] += rows.values[i] * score;
    }
    scores += score;
    squares += score * score;
  }
  for (const Centre& centre : centres) product[centre.slot] -= centre.mean * scores;
  return squares;
}

// How much steeper than its diagonal the covariance is: the top eigenvalue of A = covariance / diagonal. The
// server can only add, so this is power iteration on I + A. Its start depends on the ids alone.
double steepness(const Keys& keys, const BatchedRows& rows, const std::vector<Centre>& centres,
                 const std::vector<Curvature>& diagonal) {
  const size_t sample = rows.batch_starts[std::min(sampled_batches, rows.batch_starts.size() - 1)];
  const double sample_rows = std::max(1.0, sum_over_ranks(static_cast<double>(sample)));
  const auto inverse = [&](Index slot) {
    const double curvature = diagonal[slot].shared + diagonal[slot].noise;
    return curvature > 1e-200 ? 1 / curvature : 0;  // a constant feature has none
  };
  const std::vector<double> users = keys.sum_by_row(std::vector<double>(keys.slot_count(), 1), 1);
  ParameterServer server({keys.shape("direction", 1)}, {}, 0);
  for (Index slot = 0; slot < keys.slot_count(); ++slot) {
    const double start = (SeededRandom(0, keys.id_of_slot(slot)).uniform() - 0.25) * std::sqrt(inverse(slot));
    server.add(0, slot, std::array{start / users[slot]});
  }
  server.clock();
  for (int round = 0; round < power_rounds; ++round) {
    std::vector<double> product(keys.slot_count());
    server.await_fresh();
    const double squares = multiply(server, rows, sample, centres, product);
    for (Index slot = 0; slot < keys.slot_count(); ++slot) {
      if (product[slot] != 0) server.add(0, slot, std::array{product[slot] * inverse(slot) / sample_rows});
    }
    server.clock({squares});
  }
  server.settle();
  double before = 0;
  double last = 0;
  while (const auto total = server.take_total()) before = std::exchange(last, (*total)[0]);
  return before > 0 ? std::max(1.0, std::sqrt(last / before) - 1) : 1;
}

}  // namespace

std::vector<Centre> find_centres(const Keys& keys, const BatchedRows& rows, uint64_t total_rows) {
  ParameterServer server({keys.shape("sums", 2)}, {}, 0);
  for (size_t i = 0; i < rows.slots.size(); ++i)
    server.add(0, rows.slots[i], std::array{1.0, rows.values[i]});
  server.settle();
  const std::span<const double> sums = server.tables()[0].shard();
  const std::vector<uint64_t> ids = keys.shard_ids();
  std::vector<Centre> centres;
  for (size_t row = 0; row < ids.size(); ++row) {
    if (sums[2 * row] < least_centred_frequency * total_rows) continue;
    centres.push_back({ids[row], sums[2 * row + 1] / total_rows});
  }
  return gather_all(centres);
}

Conditioning measure_conditioning(const Keys& keys, const BatchedRows& rows,
                                  const std::vector<Centre>& centres, uint64_t total_rows) {
  const auto total = static_cast<double>(total_rows);
  const double batch = total / static_cast<double>(rows.batch_starts.size() - 1);
  std::vector<double> means(keys.slot_count());
  for (const Centre& centre : centres) means[centre.slot] = centre.mean;
  const std::vector<double> moments = sum_moments(keys, rows, means);

  Conditioning conditioning;
  for (size_t slot = 0; slot < keys.slot_count(); ++slot) {
    const double count = moments[3 * slot];
    const double squares = moments[3 * slot + 2] + (total - count) * means[slot] * means[slot];
    // With this, all of a row's features together move its score by about its own error, and no more.
    const double noise = squares / count * (moments[3 * slot + 1] / count) / batch;
    conditioning.features.push_back({squares / total, noise, count});
  }
  const double mean_length = 1 + sum_over_ranks(static_cast<double>(rows.slots.size())) / total;
  const double factor = steepness(keys, rows, centres, conditioning.features);
  for (Curvature& feature : conditioning.features) {
    feature.shared *= factor;
    feature.noise *= factor;
  }
  // The features that are not centred move with the intercept, so it is as careful as they are.
  conditioning.intercept = {1 + factor, factor * mean_length / batch, total};
  return conditioning;
}

}  // namespace perfcast::workloads::paramserver
