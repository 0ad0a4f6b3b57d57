// Cuts the training rows into mini-batches by a hash of their places, so a batch holds the same rows on any
// number of ranks, and a file that is sorted by label does no harm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace perfcast::workloads::paramserver {

struct Batching {
  uint64_t size = 0;   // rows in a batch, over all ranks and on average; 0 chooses it from their number
  uint64_t steps = 1;  // batches in a clock
  uint64_t seed = 1;
};

// Batches in one pass over `rows` rows: a multiple of the steps in a clock.
uint64_t count_batches(uint64_t rows, const Batching& batching);
uint64_t batch_of(uint64_t place, uint64_t batches, uint64_t seed);

struct Batches {
  std::vector<size_t> order;   // this rank's rows, batch by batch
  std::vector<size_t> starts;  // of each batch in that order, then its size
};

// `places` has the place of each of this rank's rows among all `rows`.
Batches make_batches(const std::vector<uint64_t>& places, uint64_t rows, const Batching& batching);

}  // namespace perfcast::workloads::paramserver
