#include "workloads/cgc_svm/solver/cholesky.h"

#include <algorithm>

#include "workloads/cgc_svm/solver/blas.h"

namespace perfcast::workloads::svm {

bool factorise(DenseBlock matrix, Hardware& hardware) {
  constexpr int side =
      128;  // of a tile: its product runs near the peak, and a rank of 1000 gives 28 to share
  const int size = matrix.rows;
  const auto tile = [&](int row, int column) {
    return blas::part(matrix, row, column, std::min(side, size - row), std::min(side, size - column));
  };
  for (int k = 0; k < size; k += side) {
    if (!blas::potrf(tile(k, k))) return false;
    std::vector<int> below;
    std::vector<std::pair<int, int>> trailing;
    for (int i = k + side; i < size; i += side) {
      below.push_back(i);
      for (int j = k + side; j <= i; j += side) trailing.emplace_back(i, j);
    }
    if (below.empty()) break;
    hardware.for_each(below.size(),
                      [&](size_t n) { blas::divide_by_transposed(tile(k, k), tile(below[n], k)); });
    hardware.for_each(trailing.size(), [&](size_t n) {
      const auto [i, j] = trailing[n];
      blas::subtract_product(tile(i, k), tile(j, k), tile(i, j));
    });
  }
  return true;
}

}  // namespace perfcast::workloads::svm
