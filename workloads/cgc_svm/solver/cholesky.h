// Cholesky's factorisation on a rank's threads. On one, it would take longer than a GPU's SYRK.
#pragma once

#include "workloads/cgc_svm/solver/hardware.h"

namespace perfcast::workloads::svm {

// Replaces the lower triangle by its factor. False if the matrix is not positive definite.
bool factorise(DenseBlock matrix, Hardware& hardware);

}  // namespace perfcast::workloads::svm
