#include "workloads/cgc_svm/solver/cuda_kernels.h"
#include "workloads/device/cuda_handles.h"

namespace perfcast::workloads::svm {
namespace {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xFFFFFFFF;
constexpr int group_threads = 256;
constexpr int group_warps = group_threads / warp_size;
// A thread has this many loads in flight, which a block that is read over PCIe needs most.
constexpr int columns_per_thread = 8;
static_assert(panel_width == 2 * warp_size);

unsigned groups_for(int items, int per_group) { return (items + per_group - 1) / per_group; }

__device__ double& at(DenseBlock block, int row, int column) {
  return block.data[static_cast<size_t>(column) * block.rows + row];
}

// A warp takes a row, so that it reads the row from host memory in whole lines.
__global__ void spread_kernel(RowsView rows, const int32_t* slots, DenseBlock out) {
  const int row = blockIdx.x * group_warps + threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  if (row >= out.rows) return;
  const double label = rows.labels[row];
  if (lane == 0) at(out, row, 0) = label;
  if (out.columns == 1) return;
  const uint64_t end = rows.starts[row + 1];
  for (uint64_t i = rows.starts[row] + lane; i < end; i += warp_size)
    at(out, row, slots[rows.features[i]]) = label * rows.values[i];
}

// The whole warp calls it. Each thread loads one entry of the row; then all take in turn those that the panel
// has.
__device__ void dots_with_panel(RowsView rows, int row, PanelView panel, int lane, double& low,
                                double& high) {
  const uint64_t end = rows.starts[row + 1];
  for (uint64_t first = rows.starts[row]; first < end; first += warp_size) {
    const bool inside = first + lane < end;
    const double value = inside ? rows.values[first + lane] : 0;
    const int32_t slot = inside ? panel.slots[rows.features[first + lane]] : no_slot;
    for (unsigned left = __ballot_sync(whole_warp, slot != no_slot); left != 0; left &= left - 1) {
      const int from = __ffs(left) - 1;
      const double factor = __shfl_sync(whole_warp, value, from);
      const double* line =
          panel.table + static_cast<size_t>(__shfl_sync(whole_warp, slot, from)) * panel_width;
      low += factor * line[lane];
      high += factor * line[lane + warp_size];
    }
  }
}

// A group takes 32 rows. Sums run along rows and stores along columns, so the tile turns in shared memory.
__global__ void kernel_columns_kernel(RowsView rows, PanelView panel, DenseBlock out) {
  __shared__ double tile[panel_width][warp_size + 1];  // padded against bank conflicts
  const int first_row = blockIdx.x * warp_size;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  for (int i = warp; i < warp_size && first_row + i < out.rows; i += group_warps) {
    double low = 0;
    double high = 0;
    dots_with_panel(rows, first_row + i, panel, lane, low, high);
    tile[lane][i] = low;
    tile[lane + warp_size][i] = high;
  }
  __syncthreads();
  const int row = first_row + lane;
  if (row >= out.rows) return;
  const double square = rows.squares[row];
  for (int j = warp; j < out.columns; j += group_warps) {
    const double dot = tile[j][lane];
    at(out, row, j) =
        panel.kernel.rbf ? exp(-panel.kernel.gamma * fmax(0.0, square + panel.squares[j] - 2 * dot)) : dot;
  }
}

__global__ void row_squares_kernel(DenseBlock block, double* out) {
  const int row = blockIdx.x * group_threads + threadIdx.x;
  if (row >= block.rows) return;
  double sum = 0;
#pragma unroll 8
  for (int j = 0; j < block.columns; ++j) sum += at(block, row, j) * at(block, row, j);
  out[row] = sum;
}

// All loads come before the stores, since the compiler cannot move them there: `out` may be `block`.
__global__ void scale_rows_kernel(DenseBlock block, const double* scales, DenseBlock out) {
  const int row = blockIdx.x * group_threads + threadIdx.x;
  if (row >= block.rows) return;
  const int first = blockIdx.y * columns_per_thread;
  const double scale = scales[row];
  double values[columns_per_thread];
#pragma unroll
  for (int j = 0; j < columns_per_thread; ++j)
    values[j] = first + j < block.columns ? at(block, row, first + j) : 0;
#pragma unroll
  for (int j = 0; j < columns_per_thread; ++j) {
    if (first + j < block.columns) at(out, row, first + j) = scale * values[j];
  }
}

}  // namespace

void launch_spread(RowsView rows, const int32_t* slots, DenseBlock out, cudaStream_t stream) {
  check_cuda(cudaMemsetAsync(out.data, 0, out.size() * sizeof(double), stream), "cudaMemsetAsync");
  spread_kernel<<<groups_for(out.rows, group_warps), group_threads, 0, stream>>>(rows, slots, out);
  check_cuda(cudaGetLastError(), "spread_kernel");
}

void launch_kernel_columns(RowsView rows, PanelView panel, DenseBlock out, cudaStream_t stream) {
  kernel_columns_kernel<<<groups_for(out.rows, warp_size), group_threads, 0, stream>>>(rows, panel, out);
  check_cuda(cudaGetLastError(), "kernel_columns_kernel");
}

void launch_row_squares(DenseBlock block, double* out, cudaStream_t stream) {
  row_squares_kernel<<<groups_for(block.rows, group_threads), group_threads, 0, stream>>>(block, out);
  check_cuda(cudaGetLastError(), "row_squares_kernel");
}

void launch_scale_rows(DenseBlock block, const double* scales, double* out, cudaStream_t stream) {
  const dim3 grid(groups_for(block.rows, group_threads), groups_for(block.columns, columns_per_thread));
  const DenseBlock scaled{out, block.rows, block.columns};
  scale_rows_kernel<<<grid, group_threads, 0, stream>>>(block, scales, scaled);
  check_cuda(cudaGetLastError(), "scale_rows_kernel");
}

}  // namespace perfcast::workloads::svm
