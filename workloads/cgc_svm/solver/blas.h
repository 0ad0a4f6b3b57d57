// OpenBLAS, through the Fortran symbols, so that a build needs the library and no header.
#pragma once

#include <string>

#include "workloads/cgc_svm/solver/operands.h"

namespace perfcast::workloads::svm::blas {

// A part of a matrix that is stored by columns.
struct Submatrix {
  double* data;
  int rows;
  int columns;
  int stride;  // from one column to the next
};

inline Submatrix part(DenseBlock whole, int first_row, int first_column, int rows, int columns) {
  return {whole.column(first_column) + first_row, rows, columns, whole.rows};
}
inline Submatrix all(DenseBlock whole) { return {whole.data, whole.rows, whole.columns, whole.rows}; }

// The solver has threads of its own, and each call then stays on its caller's.
void use_threads(int count);
// The processor whose kernels OpenBLAS chose, such as Zen or SkylakeX.
std::string core_name();

// The lower triangle of out = a'a, or out += that.
void syrk(DenseBlock a, bool add, double* out);
// out = a x or a'x, or out += that.
void gemv(DenseBlock a, bool transposed, const double* x, bool add, double* out);
// out -= a b'
void subtract_product(Submatrix a, Submatrix b, Submatrix out);
// b = b L'^-1, for the lower triangle L.
void divide_by_transposed(Submatrix lower, Submatrix b);
// x = L^-1 x, or L'^-1 x.
void solve_triangle(Submatrix lower, bool transposed, double* x);
// Replaces the lower triangle by its Cholesky factor. False if it is not positive definite.
bool potrf(Submatrix a);

}  // namespace perfcast::workloads::svm::blas
