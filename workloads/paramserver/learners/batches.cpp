#include "workloads/paramserver/learners/batches.h"

#include <algorithm>
#include <numeric>

#include "workloads/program/random.h"

namespace perfcast::workloads::paramserver {
namespace {

// Enough steps for a pass to make headway, and few enough that ticks cost little beside the computation.
constexpr uint64_t default_batches = 32;
// Below the least a gradient is mostly noise; above the most it gains little from more rows.
constexpr uint64_t least_default_size = 8;
constexpr uint64_t most_default_size = 8192;

}  // namespace

uint64_t count_batches(uint64_t rows, const Batching& batching) {
  const uint64_t size = batching.size > 0
                            ? batching.size
                            : std::clamp(rows / default_batches, least_default_size, most_default_size);
  return std::max<uint64_t>(1, rows / size / batching.steps) * batching.steps;
}

uint64_t batch_of(uint64_t place, uint64_t batches, uint64_t seed) { return mix(seed, place) % batches; }

Batches make_batches(const std::vector<uint64_t>& places, uint64_t rows, const Batching& batching) {
  const uint64_t count = count_batches(rows, batching);
  Batches batches{std::vector<size_t>(places.size()), std::vector<size_t>(count + 1)};
  for (const uint64_t place : places) ++batches.starts[batch_of(place, count, batching.seed)];
  std::partial_sum(batches.starts.begin(), batches.starts.end(), batches.starts.begin());
  for (size_t row = places.size(); row-- > 0;) {
    batches.order[--batches.starts[batch_of(places[row], count, batching.seed)]] = row;
  }
  return batches;
}

}  // namespace perfcast::workloads::paramserver
