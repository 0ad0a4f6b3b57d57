#include "workloads/distributed/map_reduce.h"

#include <algorithm>
#include <utility>

namespace perfcast::workloads {
namespace {

constexpr int shuffle_tag = 2;
// Keys are ordered by their number of emitters, so that the processor predicts where each one's loop ends.
// Doing so in windows keeps the results that are being written, 32 KiB, in the first-level cache.
constexpr size_t window_keys = 4096;
// Beyond this many emitters, one mispredicted branch no longer shows.
constexpr size_t longest_ordered = 64;

// For each rank, the entries in its columns, transposed: (its local column, our local row).
ByRank<Entry> transpose_by_owner(const DistributedMatrix& matrix) {
  const IndexPartition& partition = matrix.partition;
  std::vector<size_t> counts(rank_count());
  for (const Index column : matrix.rows.columns) ++counts[partition.owner(column)];
  ByRank<Entry> entries(counts.size());
  for (size_t rank = 0; rank < counts.size(); ++rank) entries[rank].reserve(counts[rank]);
  for (Index row = 0; row < matrix.rows.size(); ++row) {
    for (const Index column : matrix.rows[row]) {
      const int owner = partition.owner(column);
      entries[owner].push_back({column - partition.first(owner), row});
    }
  }
  return entries;
}

// Orders each window's rows by length, leaving out those shorter than `shortest`. Returns their former
// numbers.
std::vector<Index> order_by_length(SparseRows& rows, size_t shortest) {
  std::vector<Index> order;
  SparseRows ordered;
  ordered.columns.reserve(rows.columns.size());
  std::vector<Entry> lengths;
  for (size_t first = 0; first < rows.size(); first += window_keys) {
    lengths.clear();
    for (size_t row = first; row < std::min(first + window_keys, rows.size()); ++row) {
      const size_t length = std::min(rows[row].size(), longest_ordered);
      if (length >= shortest) lengths.push_back({static_cast<Index>(length), static_cast<Index>(row)});
    }
    for (const Index row : group_by_row(lengths, longest_ordered + 1).columns) {
      order.push_back(row);
      ordered.columns.insert(ordered.columns.end(), rows[row].begin(), rows[row].end());
      ordered.starts.push_back(ordered.columns.size());
    }
  }
  rows = std::move(ordered);
  return order;
}

}  // namespace

MapReduce::MapReduce(const DistributedMatrix& matrix, size_t chunk_size, bool overlap)
    : rank_(my_rank()), chunk_size_(chunk_size), overlap_(overlap) {
  const int ranks = rank_count();
  ByRank<Entry> entries = transpose_by_owner(matrix);
  ByRank<Index> keys(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    emitters_.push_back(group_by_row(std::exchange(entries[rank], {}), matrix.partition.size(rank)));
    // An own key that nobody here emits stays, to be set to the identity.
    keys[rank] = order_by_length(emitters_.back(), rank == rank_ ? 0 : 1);
  }
  own_keys_.swap(keys[rank_]);
  incoming_keys_ = exchange(std::move(keys));
  // Each rank starts with its next neighbour, so that no rank gets everyone's first chunk at once.
  for (int step = 1; step < ranks; ++step) {
    const int to = (rank_ + step) % ranks;
    const int from = (rank_ + ranks - step) % ranks;
    add_chunks(sends_, to, emitters_[to].size());
    add_chunks(receives_, from, incoming_keys_[from].size());
  }
}

void MapReduce::add_chunks(std::vector<Chunk>& chunks, int rank, size_t keys) const {
  for (size_t first = 0; first < keys; first += chunk_size_) {
    chunks.push_back({rank, first, std::vector<double>(std::min(chunk_size_, keys - first))});
  }
}

// One tag serves all chunks, since messages between two ranks arrive in order.
void MapReduce::start_receives() {
  requests_.clear();
  finished_requests_ = 0;
  for (Chunk& chunk : receives_) {
    MPI_Irecv(chunk.values.data(), static_cast<int>(chunk.values.size()), MPI_DOUBLE, chunk.rank, shuffle_tag,
              MPI_COMM_WORLD, &requests_.emplace_back());
  }
}

void MapReduce::start_send(const Chunk& chunk) {
  MPI_Isend(chunk.values.data(), static_cast<int>(chunk.values.size()), MPI_DOUBLE, chunk.rank, shuffle_tag,
            MPI_COMM_WORLD, &requests_.emplace_back());
  make_progress();
}

// Most MPI libraries move a long message only during a call that has to look for news.
void MapReduce::make_progress() {
  for (; finished_requests_ < requests_.size(); ++finished_requests_) {
    int done = 0;
    MPI_Test(&requests_[finished_requests_], &done, MPI_STATUS_IGNORE);
    if (!done) return;
  }
}

void MapReduce::shuffle_at_once() {
  for (const Chunk& chunk : sends_) start_send(chunk);
  wait_for_sends();
}

const MapReduce::Chunk& MapReduce::wait_for_receive(size_t number) {
  MPI_Wait(&requests_[number], MPI_STATUS_IGNORE);
  return receives_[number];
}

void MapReduce::wait_for_sends() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

}  // namespace perfcast::workloads
