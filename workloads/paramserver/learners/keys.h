// From a file's own ids (of features, users or items) to the rows of a table and a worker's slots, and back.
#pragma once

#include <string>

#include "workloads/distributed/vector.h"
#include "workloads/paramserver/server/table.h"

namespace perfcast::workloads::paramserver {

// The distinct values of a list, in order of first appearance, and each item's place among them.
struct Distinct {
  std::vector<uint64_t> ids;
  std::vector<Index> places;
};
Distinct find_distinct(const std::vector<uint64_t>& ids);

// Every call but the accessors is collective. An id's row is the same on any number of ranks.
class Keys {
 public:
  // Gives this worker a slot for each distinct id. `slots` becomes those of `ids`.
  Keys(const std::vector<uint64_t>& ids, std::vector<Index>& slots);

  size_t slot_count() const { return used_.size(); }
  uint64_t id_of_slot(Index slot) const { return id_of_slot_[slot]; }
  TableShape shape(std::string name, size_t width) const;
  // Of this rank's shard, in its order.
  std::vector<uint64_t> shard_ids() const;

  // Takes `width` numbers for each slot, and gives their sums over the workers.
  std::vector<double> sum_by_row(const std::vector<double>& numbers, size_t width) const;
  // The rows of the ids in a settled table, one after another. An id that it does not have gets zeros.
  std::vector<double> look_up(ParameterTable& table, const std::vector<uint64_t>& ids) const;

 private:
  Vector<uint64_t> row_keys_;
  std::vector<Index> used_;
  std::vector<uint64_t> id_of_slot_;
};

}  // namespace perfcast::workloads::paramserver
