#include "workloads/cgc_svm/solver/newton_system.h"

#include <algorithm>
#include <cmath>

#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/cgc_svm/solver/cholesky.h"

namespace perfcast::workloads::svm {

NewtonSystem::NewtonSystem(int size, Hardware& hardware)
    : size_(size), hardware_(hardware), lower_(hardware.leads() ? static_cast<size_t>(size) * size : 0) {}

std::vector<double> NewtonSystem::factor(const std::vector<double>& packed) {
  std::vector<double> product(size_);
  if (!hardware_.leads()) return product;
  const DenseBlock matrix{lower_.data(), size_, size_};
  // Near the optimum D spans so many orders that J is lost to rounding, and dependent columns of H then make
  // the matrix singular. A slightly larger diagonal bends only this step, since the next starts from true
  // residuals.
  for (const double shift : {0.0, 1e-14, 1e-12, 1e-10, 1e-8}) {
    const double* from = packed.data();
    for (int j = 0; j < size_; from += size_ + 1 - j, ++j) {
      std::fill_n(matrix.column(j), j, 0.0);
      std::copy_n(from, size_ - j, matrix.column(j) + j);
      matrix.column(j)[j] = (from[0] + (j > 0)) * (1 + shift);
      product[j] = from[size_ - j];
    }
    factored_ = factorise(matrix, hardware_);
    if (factored_) break;
  }
  return product;
}

std::vector<double> NewtonSystem::solve(std::vector<double> right_side) {
  if (factored_) {
    const blas::Submatrix lower = blas::all({lower_.data(), size_, size_});
    blas::solve_triangle(lower, false, right_side.data());
    blas::solve_triangle(lower, true, right_side.data());
  } else {
    right_side[0] = NAN;
  }
  hardware_.spread_from_leader(right_side);
  return right_side;
}

}  // namespace perfcast::workloads::svm
