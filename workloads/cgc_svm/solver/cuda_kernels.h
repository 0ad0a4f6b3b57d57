// Queues the operations of Stream that cuBLAS lacks. No block may be empty.
#pragma once

#include <cuda_runtime_api.h>

#include "workloads/cgc_svm/solver/operands.h"

namespace perfcast::workloads::svm {

void launch_spread(RowsView rows, const int32_t* slots, DenseBlock out, cudaStream_t stream);
void launch_kernel_columns(RowsView rows, PanelView panel, DenseBlock out, cudaStream_t stream);
void launch_row_squares(DenseBlock block, double* out, cudaStream_t stream);
void launch_scale_rows(DenseBlock block, const double* scales, double* out, cudaStream_t stream);

}  // namespace perfcast::workloads::svm
