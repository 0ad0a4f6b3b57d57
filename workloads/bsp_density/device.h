// What holds tiles and counts their points: CPU threads or a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "workloads/bsp_density/bit_planes.h"
#include "workloads/device/gpus.h"

namespace perfcast::workloads::bsp {

// A point meets a condition if its bit in that plane equals `side`.
constexpr uint32_t condition_of(uint32_t plane, uint32_t side) { return 2 * plane + side; }

// Takes the points that meet all conditions and halves them by the plane `split`. For tally i and side s,
// count first_count + 2 i + s is the number of points on that side that are set in the tally's plane.
struct Query {
  uint32_t first_term;  // its conditions, of which there is at least one, and then its tallies' planes
  uint32_t conditions;
  uint32_t tallies;  // at most max_axes
  uint32_t split;
  uint32_t first_count;
};

// The queries of one trip to the devices.
struct Batch {
  std::vector<Query> queries;
  std::vector<uint32_t> terms;
  size_t counts = 0;

  // On a device, with counts of 32 bits.
  size_t bytes() const { return queries.size() * sizeof(Query) + (terms.size() + counts) * sizeof(uint32_t); }
};

// A device sets this much aside for a batch: a thousand usual queries, and five of the longest possible.
constexpr size_t max_batch_bytes = 256 << 10;

class CountingDevice {
 public:
  virtual ~CountingDevice() = default;

  // Its budget, for tiles and a batch together.
  virtual size_t memory_bytes() const = 0;
  // Replaces its tiles, which must fit the budget and stay valid.
  virtual void load(Tiles tiles) = 0;
  // Begins to count, and does not wait. The batch stays valid until finish().
  virtual void start(const Batch& batch) = 0;
  // Waits, and adds its counts to `sums`.
  virtual void finish(std::span<uint64_t> sums) = 0;
};

using CountingDevices = std::vector<std::unique_ptr<CountingDevice>>;

// It counts on the team, in finish().
std::unique_ptr<CountingDevice> make_cpu_device(Team& team, size_t memory_bytes);
// Its budget is the smaller of `memory_bytes` and its share of what is free. Only in a build with CUDA.
std::unique_ptr<CountingDevice> make_cuda_device(const Gpu& gpu, size_t memory_bytes);

}  // namespace perfcast::workloads::bsp
