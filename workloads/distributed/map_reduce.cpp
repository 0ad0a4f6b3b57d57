#include "workloads/distributed/map_reduce.h"

#include <utility>

namespace perfcast::workloads {
namespace {

constexpr int shuffle_tag = 2;

// For each rank, the entries in its columns, transposed: (its local column, our local row).
ByRank<Entry> transpose_by_owner(const Matrix& matrix) {
  const Partition& partition = matrix.partition;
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

// Returns the former numbers of the rows that remain.
std::vector<Index> drop_empty_rows(SparseRows& rows) {
  std::vector<Index> kept;
  std::vector<size_t> starts{0};
  for (Index row = 0; row < rows.size(); ++row) {
    if (rows[row].empty()) continue;
    kept.push_back(row);
    starts.push_back(rows.starts[row + 1]);
  }
  rows.starts = std::move(starts);
  return kept;
}

}  // namespace

MapReduce::MapReduce(const Matrix& matrix, size_t chunk_size) : rank_(my_rank()), chunk_size_(chunk_size) {
  const int ranks = rank_count();
  ByRank<Entry> entries = transpose_by_owner(matrix);
  ByRank<Index> keys(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    emitters_.push_back(group_by_row(std::exchange(entries[rank], {}), matrix.partition.size(rank)));
    if (rank != rank_) keys[rank] = drop_empty_rows(emitters_.back());
  }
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

const MapReduce::Chunk& MapReduce::wait_for_receive(size_t number) {
  MPI_Wait(&requests_[number], MPI_STATUS_IGNORE);
  return receives_[number];
}

void MapReduce::wait_for_sends() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

}  // namespace perfcast::workloads
