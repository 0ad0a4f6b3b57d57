// Counting on a GPU. The tiles go up once; a batch then costs one copy up, one launch and one copy down.
#include <algorithm>
#include <cstring>

#include "workloads/bsp_density/device.h"
#include "workloads/bsp_density/points.h"
#include "workloads/device/cuda_handles.h"

namespace perfcast::workloads::bsp {
namespace {

constexpr unsigned warp_lanes = 32;
constexpr unsigned all_lanes = 0xFFFFFFFF;
constexpr unsigned block_warps = 8;
constexpr unsigned block_threads = block_warps * warp_lanes;
// Several waves of blocks even out boxes of unequal size; more would only add atomic operations.
constexpr size_t blocks_per_multiprocessor = 32;
constexpr size_t max_grid_rows = 65535;
// A lane has this many loads in flight, since a small batch is bound by their latency.
constexpr unsigned loads_at_once = 4;
// The driver takes memory for a kernel's code at its first launch, and rounds allocations up.
constexpr size_t driver_reserve_bytes = 128 << 20;
static_assert(sizeof(Plane) == warp_lanes * sizeof(uint4) && tile_points < 1 << 16);

__device__ uint4 meeting(uint4 members, uint4 bits, unsigned side) {
  const unsigned flip = side - 1;
  return make_uint4(members.x & (bits.x ^ flip), members.y & (bits.y ^ flip), members.z & (bits.z ^ flip),
                    members.w & (bits.w ^ flip));
}

__device__ bool any_bit(uint4 bits) { return (bits.x | bits.y | bits.z | bits.w) != 0; }

__device__ unsigned common_bits(uint4 one, uint4 other) {
  return __popc(one.x & other.x) + __popc(one.y & other.y) + __popc(one.z & other.z) +
         __popc(one.w & other.w);
}

__device__ unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
#endif
}

// `column` is this lane's 128 points in the tile's first plane. A lane stops reading once it has none left.
__device__ uint4 lane_members(const uint4* column, const uint32_t* conditions, unsigned count) {
  uint4 members = make_uint4(~0U, ~0U, ~0U, ~0U);
  for (unsigned first = 0; first < count && any_bit(members); first += loads_at_once) {
#pragma unroll
    for (unsigned step = 0; step < loads_at_once; ++step) {
      const uint32_t condition = __ldg(conditions + min(first + step, count - 1));  // a repeat is harmless
      members = meeting(members, __ldg(column + condition / 2 * warp_lanes), condition % 2);
    }
  }
  return members;
}

// Every lane of the warp calls it.
__device__ void tally_warp(const uint4* column, uint4 members, const Query& query, const uint32_t* planes,
                           unsigned* block_counts) {
  const bool filled = any_bit(members);
  const uint4 none = make_uint4(0, 0, 0, 0);
  const uint4 split = filled ? __ldg(column + query.split * warp_lanes) : none;
  const uint4 lower = meeting(members, split, 0);
  const uint4 upper = meeting(members, split, 1);
  const unsigned lane = threadIdx.x % warp_lanes;
  for (unsigned first = 0; first < query.tallies; first += loads_at_once) {
    uint4 bits[loads_at_once];
#pragma unroll
    for (unsigned step = 0; step < loads_at_once; ++step) {
      const bool wanted = filled && first + step < query.tallies;
      bits[step] = wanted ? __ldg(column + __ldg(planes + first + step) * warp_lanes) : none;
    }
#pragma unroll
    for (unsigned step = 0; step < loads_at_once; ++step) {
      // A tile's count fits 16 bits, so one reduction serves both sides. Past the last tally both are 0.
      const unsigned both = warp_sum(common_bits(lower, bits[step]) | common_bits(upper, bits[step]) << 16);
      const unsigned count = lane == 0 ? both & 0xFFFF : both >> 16;
      if (lane < 2 && count != 0) atomicAdd(&block_counts[2 * (first + step) + lane], count);
    }
  }
}

// A block serves one query, and each of its warps one tile at a time. The query is the grid's fast index, so
// that blocks which run together read the same tiles, from L2.
__global__ void __launch_bounds__(block_threads)
    count_boxes(const uint4* tiles, unsigned tile_count, unsigned planes_each, const Query* queries,
                const uint32_t* terms, uint32_t* counts) {
  __shared__ unsigned block_counts[2 * max_axes];
  const Query query = queries[blockIdx.x];
  for (unsigned i = threadIdx.x; i < 2 * query.tallies; i += block_threads) block_counts[i] = 0;
  __syncthreads();

  const uint32_t* conditions = terms + query.first_term;
  const unsigned first_tile = blockIdx.y * block_warps + threadIdx.x / warp_lanes;
  for (unsigned tile = first_tile; tile < tile_count; tile += gridDim.y * block_warps) {
    const uint4* column = tiles + size_t{tile} * planes_each * warp_lanes + threadIdx.x % warp_lanes;
    const uint4 members = lane_members(column, conditions, query.conditions);
    if (__any_sync(all_lanes, any_bit(members)))
      tally_warp(column, members, query, conditions + query.conditions, block_counts);
  }
  __syncthreads();

  for (unsigned i = threadIdx.x; i < 2 * query.tallies; i += block_threads) {
    if (block_counts[i] != 0) atomicAdd(&counts[query.first_count + i], block_counts[i]);
  }
}

class CudaDevice final : public CountingDevice {
 public:
  CudaDevice(const Gpu& gpu, size_t memory_bytes) : gpu_(gpu) {
    use_gpu(gpu_.id);
    stream_ = make_stream();
    staged_ = make_page_locked_array<uint32_t>(max_batch_bytes / sizeof(uint32_t));
    batch_ = make_gpu_array<uint32_t>(max_batch_bytes / sizeof(uint32_t));
    const size_t share = free_gpu_bytes() / gpu_.sharers;
    memory_bytes_ = std::min(memory_bytes, share - std::min(share, driver_reserve_bytes));
  }

  // The members are released on their own GPU.
  ~CudaDevice() override { cudaSetDevice(gpu_.id); }

  size_t memory_bytes() const override { return memory_bytes_; }

  void load(Tiles tiles) override {
    use_gpu(gpu_.id);
    tile_count_ = tiles.count;
    planes_each_ = tiles.planes_each;
    const size_t planes = tiles.count * tiles.planes_each;
    if (planes > plane_room_) {
      planes_.reset();  // first, as the budget has no room for both
      planes_ = make_gpu_array<Plane>(planes);
      plane_room_ = planes;
    }
    copy_async(planes_.get(), tiles.planes, planes, stream_.get());
    wait_for(stream_.get());
  }

  // The buffer holds the counts, the terms and the queries, so the copy up also clears the counts.
  void start(const Batch& batch) override {
    use_gpu(gpu_.id);
    const size_t terms_at = batch.counts;
    const size_t queries_at = terms_at + batch.terms.size();
    std::fill_n(staged_.get(), batch.counts, 0);
    std::copy(batch.terms.begin(), batch.terms.end(), staged_.get() + terms_at);
    std::memcpy(staged_.get() + queries_at, batch.queries.data(), batch.queries.size() * sizeof(Query));
    copy_async(batch_.get(), staged_.get(), batch.bytes() / sizeof(uint32_t), stream_.get());

    const size_t to_fill = 1 + blocks_per_multiprocessor * gpu_.multiprocessors / batch.queries.size();
    const size_t to_cover = (tile_count_ + block_warps - 1) / block_warps;
    const dim3 grid(batch.queries.size(), std::clamp<size_t>(std::min(to_fill, to_cover), 1, max_grid_rows));
    count_boxes<<<grid, block_threads, 0, stream_.get()>>>(
        reinterpret_cast<const uint4*>(planes_.get()), tile_count_, planes_each_,
        reinterpret_cast<const Query*>(batch_.get() + queries_at), batch_.get() + terms_at, batch_.get());
    check_cuda(cudaGetLastError(), "count_boxes");
    copy_async(staged_.get(), batch_.get(), batch.counts, stream_.get());
  }

  void finish(std::span<uint64_t> sums) override {
    wait_for(stream_.get());
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += staged_.get()[i];
  }

 private:
  Gpu gpu_;
  size_t memory_bytes_ = 0;
  CudaStream stream_;
  PageLockedArray<uint32_t> staged_;
  GpuArray<uint32_t> batch_;
  GpuArray<Plane> planes_;
  size_t plane_room_ = 0;
  unsigned tile_count_ = 0;
  unsigned planes_each_ = 0;
};

}  // namespace

std::unique_ptr<CountingDevice> make_cuda_device(const Gpu& gpu, size_t memory_bytes) {
  return std::make_unique<CudaDevice>(gpu, memory_bytes);
}

}  // namespace perfcast::workloads::bsp
