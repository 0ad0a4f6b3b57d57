#include "workloads/cgc_svm/solver/blas.h"

// OpenBLAS writes these in C, so they take no hidden lengths of strings.
extern "C" {
void openblas_set_num_threads(int count);
char* openblas_get_corename();
void dsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* beta, double* c, const int* ldc);
void dgemv_(const char* trans, const int* m, const int* n, const double* alpha, const double* a,
            const int* lda, const double* x, const int* incx, const double* beta, double* y, const int* incy);
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc);
void dtrsm_(const char* side, const char* uplo, const char* trans, const char* diag, const int* m,
            const int* n, const double* alpha, const double* a, const int* lda, double* b, const int* ldb);
void dtrsv_(const char* uplo, const char* trans, const char* diag, const int* n, const double* a,
            const int* lda, double* x, const int* incx);
int dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info);
}

namespace perfcast::workloads::svm::blas {
namespace {

constexpr double one = 1;
constexpr double minus_one = -1;
constexpr int no_gaps = 1;

}  // namespace

void use_threads(int count) { openblas_set_num_threads(count); }

std::string core_name() { return openblas_get_corename(); }

void syrk(DenseBlock a, bool add, double* out) {
  const double beta = add;
  dsyrk_("L", "T", &a.columns, &a.rows, &one, a.data, &a.rows, &beta, out, &a.columns);
}

void gemv(DenseBlock a, bool transposed, const double* x, bool add, double* out) {
  // Some versions multiply by a beta of 0, which keeps a NaN.
  for (int i = 0; !add && i < (transposed ? a.columns : a.rows); ++i) out[i] = 0;
  dgemv_(transposed ? "T" : "N", &a.rows, &a.columns, &one, a.data, &a.rows, x, &no_gaps, &one, out,
         &no_gaps);
}

void subtract_product(Submatrix a, Submatrix b, Submatrix out) {
  dgemm_("N", "T", &out.rows, &out.columns, &a.columns, &minus_one, a.data, &a.stride, b.data, &b.stride,
         &one, out.data, &out.stride);
}

void divide_by_transposed(Submatrix lower, Submatrix b) {
  dtrsm_("R", "L", "T", "N", &b.rows, &b.columns, &one, lower.data, &lower.stride, b.data, &b.stride);
}

void solve_triangle(Submatrix lower, bool transposed, double* x) {
  dtrsv_("L", transposed ? "T" : "N", "N", &lower.rows, lower.data, &lower.stride, x, &no_gaps);
}

bool potrf(Submatrix a) {
  int info = 0;
  dpotrf_("L", &a.rows, a.data, &a.stride, &info);
  return info == 0;
}

}  // namespace perfcast::workloads::svm::blas
