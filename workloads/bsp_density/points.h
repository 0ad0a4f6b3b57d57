// Points in the data's own units, and how ranks share them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/bsp_density/team.h"
#include "workloads/device/ranks.h"

namespace perfcast::workloads::bsp {

// Boxes keep their counts in 32 bits, and a block of the CUDA kernel has a counter for each axis.
constexpr uint64_t max_points = 4'000'000'000;
constexpr size_t max_axes = 256;

struct PointSet {
  size_t axes = 0;
  std::vector<double> values;  // row after row, all finite

  size_t size() const { return axes == 0 ? 0 : values.size() / axes; }
  std::span<const double> operator[](size_t row) const { return {&values[row * axes], axes}; }
  std::span<double> operator[](size_t row) { return {&values[row * axes], axes}; }
};

// What is known of one axis's values over all ranks.
enum class Values : uint8_t { distinct, some_tied, constant };

inline ItemRange even_share(uint64_t items, RankPlace place) {
  return {items * place.rank / place.count, items * (place.rank + 1) / place.count};
}

}  // namespace perfcast::workloads::bsp
