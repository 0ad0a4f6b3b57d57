// The device operations on a CUDA stream, with cuBLAS.
#include "workloads/cgc_svm/solver/cublas.h"
#include "workloads/cgc_svm/solver/cuda_kernels.h"
#include "workloads/cgc_svm/solver/device.h"
#include "workloads/device/cuda_handles.h"

namespace perfcast::workloads::svm {
namespace {

// The rest is left for cuBLAS's handles and for kernels that load on first use.
constexpr double usable_share = 0.9;
// The side of the tile of a product that cuBLAS gives to one multiprocessor, at most.
constexpr int cublas_tile = 128;
// cuBLAS reads a scalar on the host before the call returns.
constexpr double zero_scalar = 0;
constexpr double one_scalar = 1;
constexpr double minus_one_scalar = -1;

struct DestroyCublas {
  void operator()(cublasHandle_t handle) const { cublas().destroy(handle); }
};

class GpuStream : public DeviceStream {
 public:
  explicit GpuStream(const Gpu& gpu) : id_(gpu.id), multiprocessors_(gpu.multiprocessors) {
    use_gpu(id_);
    stream_ = make_stream();
    // A thread that waits for it sleeps, and leaves its core to the CPU's share of the rows.
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
               "cudaEventCreateWithFlags");
    finished_.reset(event);
    // A handle has one workspace, so streams that run together each need their own.
    cublasHandle_t handle = nullptr;
    check_cublas(cublas().create(&handle), "cublasCreate");
    handle_.reset(handle);
    check_cublas(cublas().set_stream(handle, stream_.get()), "cublasSetStream");
  }

  ~GpuStream() override { cudaSetDevice(id_); }

  void copy(void* to, const void* from, size_t bytes) override {
    copy_async(static_cast<char*>(to), static_cast<const char*>(from), bytes, stream());
  }

  void spread(RowsView rows, const int32_t* slots, DenseBlock out) override {
    launch_spread(rows, slots, out, stream());
  }

  void kernel_columns(RowsView rows, PanelView panel, DenseBlock out) override {
    launch_kernel_columns(rows, panel, out, stream());
  }

  void eliminate(DenseBlock known, const double* lower, DenseBlock fresh) override {
    const int count = fresh.columns;
    if (known.columns > 0) {
      check_cublas(cublas().gemm(handle(), CUBLAS_OP_N, CUBLAS_OP_T, fresh.rows, count, known.columns,
                                 &minus_one_scalar, known.data, known.rows, lower, count, &one_scalar,
                                 fresh.data, fresh.rows),
                   "cublasDgemm");
    }
    const double* triangle = lower + static_cast<size_t>(count) * known.columns;
    check_cublas(
        cublas().trsm(handle(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                      fresh.rows, count, &one_scalar, triangle, count, fresh.data, fresh.rows),
        "cublasDtrsm");
  }

  void row_squares(DenseBlock block, double* out) override { launch_row_squares(block, out, stream()); }

  void scale_rows(DenseBlock block, const double* scales, double* out) override {
    launch_scale_rows(block, scales, out, stream());
  }

  // A triangle of few tiles leaves most of the card idle. The full product does twice the work, but cuBLAS
  // may split its long inner dimension over the multiprocessors.
  void syrk(DenseBlock block, bool add, double* out) override {
    const double* beta = add ? &one_scalar : &zero_scalar;
    const int width = block.columns;
    const int tiles = (width + cublas_tile - 1) / cublas_tile;
    if (tiles * (tiles + 1) < multiprocessors_) {  // under half of them
      check_cublas(cublas().gemm(handle(), CUBLAS_OP_T, CUBLAS_OP_N, width, width, block.rows, &one_scalar,
                                 block.data, block.rows, block.data, block.rows, beta, out, width),
                   "cublasDgemm");
      return;
    }
    // The whole square is copied to the host, so none of it stays uninitialised.
    if (!add)
      check_cuda(cudaMemsetAsync(out, 0, sizeof(double) * width * width, stream()), "cudaMemsetAsync");
    check_cublas(cublas().syrk(handle(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, width, block.rows, &one_scalar,
                               block.data, block.rows, beta, out, width),
                 "cublasDsyrk");
  }

  void multiply(DenseBlock block, const double* x, double* out) override {
    gemv(block, CUBLAS_OP_N, x, false, out);
  }

  void multiply_transposed(DenseBlock block, const double* x, bool add, double* out) override {
    gemv(block, CUBLAS_OP_T, x, add, out);
  }

  void finish() override {
    check_cuda(cudaEventRecord(finished_.get(), stream()), "cudaEventRecord");
    check_cuda(cudaEventSynchronize(finished_.get()), "cudaEventSynchronize");
  }

 private:
  // Both make the GPU current, since the caller's thread is not the one that opened the stream.
  cudaStream_t stream() const {
    use_gpu(id_);
    return stream_.get();
  }
  cublasHandle_t handle() const {
    use_gpu(id_);
    return handle_.get();
  }

  void gemv(DenseBlock block, cublasOperation_t operation, const double* x, bool add, double* out) const {
    check_cublas(cublas().gemv(handle(), operation, block.rows, block.columns, &one_scalar, block.data,
                               block.rows, x, 1, add ? &one_scalar : &zero_scalar, out, 1),
                 "cublasDgemv");
  }

  int id_;
  int multiprocessors_;
  CudaStream stream_;
  CudaEvent finished_;
  std::unique_ptr<cublasContext, DestroyCublas> handle_;
};

class GpuDevice : public Device {
 public:
  explicit GpuDevice(const Gpu& gpu) : gpu_(gpu) {
    cublas();
    use_gpu(gpu.id);
    capacity_ = static_cast<size_t>(usable_share * static_cast<double>(free_gpu_bytes())) / gpu.sharers;
  }

  size_t capacity() const override { return capacity_; }
  Memory allocate(size_t bytes) override {
    use_gpu(gpu_.id);
    return {allocate_on_gpu(bytes), FreeOnGpu()};
  }
  Memory allocate_on_host(size_t bytes) override {
    use_gpu(gpu_.id);
    return {allocate_page_locked(bytes), FreePageLocked()};
  }
  std::unique_ptr<DeviceStream> open_stream() override { return std::make_unique<GpuStream>(gpu_); }

 private:
  Gpu gpu_;
  size_t capacity_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_gpu(const Gpu& gpu) { return std::make_unique<GpuDevice>(gpu); }

}  // namespace perfcast::workloads::svm
