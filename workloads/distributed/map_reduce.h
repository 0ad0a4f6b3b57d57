// Map, combine, shuffle and reduce over the rows of a matrix: a row's value goes to each of its columns.
//
// An iterative method emits the same keys every time. So they are sorted and sent once, and a run sends only
// values: one for each key that a rank emits, however often it does. Sorting or hashing key-value pairs in
// every run, as reduce_by_key.h does, is more general, but costs several times the arithmetic itself.
#pragma once

#include <vector>

#include "workloads/distributed/exchange.h"
#include "workloads/distributed/matrix.h"
#include "workloads/distributed/vector.h"

namespace perfcast::workloads {

class MapReduce {
 public:
  // Collective. A message holds at most chunk_size values. Without `overlap`, nothing is sent until all is
  // computed; that may suit an MPI that moves no data in the background.
  MapReduce(const DistributedMatrix& matrix, size_t chunk_size, bool overlap = true);

  // Collective. out[column] = reduce over map(in[row]), for the rows that list the column. `reduce` is
  // associative and commutative, with that identity. The order is fixed, so a run repeats bit for bit on the
  // same ranks.
  template <typename T, typename Map, typename Reduce>
  void run(Vector<double>& out, const Vector<T>& in, Map map, Reduce reduce, double identity) {
    const std::span<const T> elements = in.local();
    const auto combine = [&](SparseRow rows) {
      double value = identity;
      for (const Index row : rows) value = reduce(value, map(elements[row]));
      return value;
    };
    start_receives();
    for (Chunk& chunk : sends_) {
      const SparseRows& emitters = emitters_[chunk.rank];
      for (size_t i = 0; i < chunk.values.size(); ++i) chunk.values[i] = combine(emitters[chunk.first + i]);
      if (overlap_) start_send(chunk);
    }
    // This rank's own keys come last, while the chunks travel.
    const std::span<double> results = out.local();
    const SparseRows& own = emitters_[rank_];
    for (size_t first = 0; first < results.size(); first += chunk_size_) {
      const size_t last = std::min(first + chunk_size_, results.size());
      for (size_t i = first; i < last; ++i) results[own_keys_[i]] = combine(own[i]);
      if (overlap_) make_progress();
    }
    if (!overlap_) shuffle_at_once();
    for (size_t number = 0; number < receives_.size(); ++number) {
      const Chunk& chunk = wait_for_receive(number);
      const Index* const keys = incoming_keys_[chunk.rank].data() + chunk.first;
      for (size_t i = 0; i < chunk.values.size(); ++i)
        results[keys[i]] = reduce(results[keys[i]], chunk.values[i]);
    }
    wait_for_sends();
  }

 private:
  struct Chunk {
    int rank;      // at the other end
    size_t first;  // among the keys that go to or come from that rank
    std::vector<double> values;
  };

  void add_chunks(std::vector<Chunk>& chunks, int rank, size_t keys) const;
  void start_receives();
  void start_send(const Chunk& chunk);
  void make_progress();
  void shuffle_at_once();
  const Chunk& wait_for_receive(size_t number);
  void wait_for_sends();

  int rank_;
  size_t chunk_size_;
  bool overlap_;
  // For each rank, for each key that goes there: the local rows that emit it.
  std::vector<SparseRows> emitters_;
  std::vector<Index> own_keys_;  // as local indices, in the order of this rank's emitters
  ByRank<Index> incoming_keys_;  // likewise, in the order of each sender's
  std::vector<Chunk> sends_;
  std::vector<Chunk> receives_;
  std::vector<MPI_Request> requests_;  // the receives, then the sends so far
  size_t finished_requests_ = 0;       // those before this one are known to be done
};

}  // namespace perfcast::workloads
