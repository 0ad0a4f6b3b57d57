// One rank's part of a table: the worker's copy of the rows that it uses, and the server's shard.
//
// Only deltas travel. A worker is sent the sum of the others' deltas and never its own, so its copy holds its
// own updates at all times. A row that one worker alone uses stays with it until the table is settled.
#pragma once

#include <string>

#include "workloads/distributed/exchange.h"
#include "workloads/paramserver/server/message.h"
#include "workloads/paramserver/server/outbox.h"

namespace perfcast::workloads::paramserver {

struct TableShape {
  std::string name;
  IndexPartition partition;  // of the rows, over the servers
  size_t width = 1;
  // The rows that this rank's worker gets or adds to, ascending. It names each by its place here, its slot.
  std::vector<Index> used;
};

class ParameterTable {
 public:
  // Collective. All rows start at 0.
  explicit ParameterTable(const TableShape& shape);

  const std::string& name() const { return name_; }
  size_t width() const { return width_; }
  Index first_row() const { return first_row_; }
  std::span<double> shard() { return shard_; }
  // Collective: copies the shards to the workers.
  void spread();

  std::span<const double> get(Index slot) const { return {&copy_[slot * width_], width_}; }
  void add(Index slot, std::span<const double> delta) {
    const std::span<double> unsent = updates_.box.delta(slot);
    for (size_t i = 0; i < width_; ++i) {
      copy_[slot * width_ + i] += delta[i];
      unsent[i] += delta[i];
    }
    if (shared_[slot]) updates_.box.queue(slot);
  }
  void queue_private_rows();

  // Updates go from the worker to the servers, and pushes from the server to the workers.
  // Packing gives the number of rows.
  size_t update_bytes() const { return updates_.box.waiting() * row_bytes(); }
  size_t pack_updates(const OutboxSelection& selection, SeededRandom& random, std::vector<Message>& messages);
  void unpack_updates(int worker, MessageReader& reader);
  // Queues what the server has received for the other workers that use it. Gives the number of rows.
  size_t publish();
  size_t push_bytes() const { return pushes_.box.waiting() * row_bytes(); }
  size_t pack_pushes(const OutboxSelection& selection, SeededRandom& random, std::vector<Message>& messages);
  void unpack_pushes(int server, MessageReader& reader);

 private:
  // Both ends of a worker and a server list their common rows in the same order, so a message names a row by
  // its place in that list.
  struct Channel {
    Outbox box;
    std::vector<Index> firsts{0};  // each rank's first entry, then their number
    std::vector<int> ranks;        // of each entry

    void open(const ByRank<Index>& rows, size_t width);
    size_t pack(const std::vector<Index>& entries, std::vector<Message>& messages);
  };

  size_t row_bytes() const { return sizeof(Index) + width_ * sizeof(double); }
  void list_users();

  std::string name_;
  size_t width_;
  Index first_row_;

  std::vector<double> copy_;
  std::vector<char> shared_;
  Channel updates_;  // an entry is a slot

  std::vector<double> shard_;
  Outbox unpublished_;             // by row of the shard
  Channel pushes_;                 // an entry is one worker's use of one row
  std::vector<Index> row_of_use_;  // in the shard
  std::vector<double> own_part_;   // by use: what that worker gave of the unpublished delta
  std::vector<Index> first_use_;   // by row, in uses_
  std::vector<Index> uses_;
};

}  // namespace perfcast::workloads::paramserver
