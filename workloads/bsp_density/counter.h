// Shares a rank's tiles among its devices and its own threads, and sums the counts of all ranks.
// Distributed Execution Mode: the devices hold every tile. Collaborative Processing Mode: the host keeps what
// they have no room for, and counts that while they count theirs. Counts are whole numbers, so every way of
// sharing gives the same sums.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "workloads/bsp_density/device.h"
#include "workloads/device/ranks.h"

namespace perfcast::workloads::bsp {

constexpr size_t unlimited_bytes = std::numeric_limits<size_t>::max();

struct CountingHardware {
  bool cuda = false;
  int devices = 0;                        // of each rank; 0: all its GPUs, or with no CUDA, the host alone
  size_t device_bytes = unlimited_bytes;  // the budget of each
  double host_share = 0;                  // the least part of the tiles that the host keeps
};

// The tiles for each device: as even as their `room`, in tiles, allows. The rest are the host's.
std::vector<size_t> share_out(size_t tiles, std::span<const size_t> room, double host_share);

// This rank's.
struct Effort {
  double seconds = 0;  // in count()
  uint64_t batches = 0;
  uint64_t queries = 0;
  // Of the last load.
  uint64_t device_tiles = 0;
  uint64_t host_tiles = 0;
};

class RegionCounter {
 public:
  // Collective. Throws Error if CUDA is asked for and there is no GPU.
  RegionCounter(const CountingHardware& hardware, Team& team, const Ranks& ranks);

  Team& team() const { return team_; }
  const Ranks& ranks() const { return ranks_; }
  size_t devices() const { return devices_.size(); }
  const Effort& effort() const { return effort_; }

  // This rank's tiles, which must stay valid while they are counted.
  void load(Tiles tiles);
  // Collective: every rank gives the same batch, which is not empty. Valid until the next call.
  std::span<const uint64_t> count(const Batch& batch);

 private:
  Team& team_;
  const Ranks& ranks_;
  double host_share_;
  std::unique_ptr<CountingDevice> host_;
  CountingDevices devices_;
  std::vector<CountingDevice*> loaded_;  // the host first, so that it counts before any GPU is waited for
  std::vector<uint64_t> sums_;
  Effort effort_;
};

}  // namespace perfcast::workloads::bsp
