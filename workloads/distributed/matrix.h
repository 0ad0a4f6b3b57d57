// A square sparse matrix of ones, as a distributed vector of rows. A row lists its columns; repeats add up.
// The operations of vector.h take it as an input.
#pragma once

#include <span>
#include <vector>

#include "workloads/distributed/partition.h"

namespace perfcast::workloads {

using SparseRow = std::span<const Index>;

// Rows stored end to end.
struct SparseRows {
  std::vector<size_t> starts{0};  // of each row in `columns`, then their number
  std::vector<Index> columns;

  size_t size() const { return starts.size() - 1; }
  SparseRow operator[](size_t row) const {
    return {columns.data() + starts[row], columns.data() + starts[row + 1]};
  }
};

struct Entry {
  Index row;
  Index column;
};

// Rows 0 to row_count - 1, each with its columns in the order given.
SparseRows group_by_row(std::span<const Entry> entries, size_t row_count);

struct DistributedMatrix {
  IndexPartition partition;
  SparseRows rows;  // this rank's, with global columns

  const SparseRows& local() const { return rows; }
};

// Collective: any rank may bring any entries.
DistributedMatrix assemble_matrix(const IndexPartition& partition, std::vector<Entry> entries);

// Collective. A MapReduce over a matrix multiplies by its transpose, so one over this multiplies by the
// matrix.
DistributedMatrix transposed(const DistributedMatrix& matrix);

}  // namespace perfcast::workloads
