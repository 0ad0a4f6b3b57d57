#include "workloads/bsp_density/counter.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace perfcast::workloads::bsp {
namespace {

CountingDevices open_devices(const CountingHardware& hardware, Team& team, const Ranks& ranks) {
  CountingDevices devices;
  if (hardware.cuda) {
    [[maybe_unused]] const std::vector<Gpu> gpus = choose_gpus(ranks, hardware.devices);
#ifdef PERFCAST_WITH_CUDA
    for (const Gpu& gpu : gpus) devices.push_back(make_cuda_device(gpu, hardware.device_bytes));
#endif
    // No rank may fill a GPU before all that share it have seen how much is free.
    ranks.together([] {});
  } else {
    for (int i = 0; i < hardware.devices; ++i)
      devices.push_back(make_cpu_device(team, hardware.device_bytes));
  }
  return devices;
}

}  // namespace

std::vector<size_t> share_out(size_t tiles, std::span<const size_t> room, double host_share) {
  std::vector<size_t> smallest_first(room.size());
  std::iota(smallest_first.begin(), smallest_first.end(), 0);
  std::ranges::sort(smallest_first, {}, [&](size_t device) { return std::pair(room[device], device); });
  size_t left = tiles - static_cast<size_t>(std::ceil(host_share * static_cast<double>(tiles)));
  size_t takers = room.size();
  std::vector<size_t> shares(room.size());
  for (const size_t device : smallest_first) {
    shares[device] = std::min(room[device], left / takers--);
    left -= shares[device];
  }
  return shares;
}

RegionCounter::RegionCounter(const CountingHardware& hardware, Team& team, const Ranks& ranks)
    : team_(team),
      ranks_(ranks),
      host_share_(hardware.host_share),
      host_(make_cpu_device(team, unlimited_bytes)),
      devices_(open_devices(hardware, team, ranks)) {}

void RegionCounter::load(Tiles tiles) {
  std::vector<size_t> room;
  room.reserve(devices_.size());
  for (const auto& device : devices_)
    room.push_back((std::max(device->memory_bytes(), max_batch_bytes) - max_batch_bytes) /
                   tiles.tile_bytes());
  const std::vector<size_t> shares = share_out(tiles.count, room, host_share_);
  effort_.device_tiles = std::accumulate(shares.begin(), shares.end(), size_t{0});
  effort_.host_tiles = tiles.count - effort_.device_tiles;

  loaded_.clear();
  size_t first = 0;
  const auto give = [&](CountingDevice& device, size_t share) {
    device.load(tiles.part(first, share));
    first += share;
    if (share > 0) loaded_.push_back(&device);
  };
  give(*host_, effort_.host_tiles);
  for (size_t i = 0; i < devices_.size(); ++i) give(*devices_[i], shares[i]);
}

std::span<const uint64_t> RegionCounter::count(const Batch& batch) {
  const auto start = std::chrono::steady_clock::now();
  sums_.assign(batch.counts, 0);
  for (CountingDevice* device : loaded_) device->start(batch);
  for (CountingDevice* device : loaded_) device->finish(sums_);
  ranks_.sum(std::span(sums_));
  effort_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++effort_.batches;
  effort_.queries += batch.queries.size();
  return sums_;
}

}  // namespace perfcast::workloads::bsp
