// Points in the data's own units, and how ranks and threads share them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/device/ranks.h"
#include "workloads/device/thread_team.h"

namespace perfcast::workloads::bsp {

// Boxes keep their counts in 32 bits, and a block of the CUDA kernel has a counter for each axis.
constexpr uint64_t max_points = 4'000'000'000;
constexpr size_t max_axes = 256;

struct Points {
  size_t axes = 0;
  std::vector<double> values;  // row after row, all finite

  size_t size() const { return axes == 0 ? 0 : values.size() / axes; }
  std::span<const double> operator[](size_t row) const { return {&values[row * axes], axes}; }
  std::span<double> operator[](size_t row) { return {&values[row * axes], axes}; }
};

// What is known of one axis's values over all ranks.
enum class Values : uint8_t { distinct, some_tied, constant };

// The items from `first` up to, but not including, `end`.
struct Run {
  uint64_t first = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - first; }
};

inline Run even_share(uint64_t items, Place place) {
  return {items * place.rank / place.count, items * (place.rank + 1) / place.count};
}

// Calls work(run, member) on runs of `step` items. Whichever member of the team is free takes the next.
template <typename Work>
void deal_runs(ThreadTeam& team, uint64_t items, uint64_t step, const Work& work) {
  std::atomic<uint64_t> next = 0;
  const auto take_runs = [&](int member) {
    for (uint64_t first = next.fetch_add(step); first < items; first = next.fetch_add(step))
      work(Run{first, std::min(first + step, items)}, member);
  };
  if (items <= step || team.size() == 1) return take_runs(0);
  team.run(take_runs);
}

}  // namespace perfcast::workloads::bsp
