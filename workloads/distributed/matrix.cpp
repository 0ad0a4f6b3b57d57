#include "workloads/distributed/matrix.h"

#include <numeric>
#include <utility>

#include "workloads/distributed/exchange.h"

namespace perfcast::workloads {

SparseRows group_by_row(std::span<const Entry> entries, size_t row_count) {
  SparseRows rows{std::vector<size_t>(row_count + 1), std::vector<Index>(entries.size())};
  for (const Entry& entry : entries) ++rows.starts[entry.row];
  std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
  // Filling each row from its end leaves `starts` at the rows' starts.
  for (size_t i = entries.size(); i > 0; --i) {
    rows.columns[--rows.starts[entries[i - 1].row]] = entries[i - 1].column;
  }
  return rows;
}

DistributedMatrix assemble_matrix(const IndexPartition& partition, std::vector<Entry> entries) {
  ByRank<Entry> outgoing(rank_count());
  for (const Entry& entry : entries) {
    const int owner = partition.owner(entry.row);
    outgoing[owner].push_back({entry.row - partition.first(owner), entry.column});
  }
  entries.clear();
  for (const std::vector<Entry>& part : exchange(std::move(outgoing))) {
    entries.insert(entries.end(), part.begin(), part.end());
  }
  return {partition, group_by_row(entries, partition.local_size())};
}

DistributedMatrix transposed(const DistributedMatrix& matrix) {
  std::vector<Entry> entries;
  entries.reserve(matrix.rows.columns.size());
  for (Index row = 0; row < matrix.rows.size(); ++row) {
    for (const Index column : matrix.rows[row])
      entries.push_back({column, matrix.partition.local_first() + row});
  }
  return assemble_matrix(matrix.partition, std::move(entries));
}

}  // namespace perfcast::workloads
