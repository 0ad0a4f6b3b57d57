// Points of the unit cube, stored for counting: one bit of one axis of many points side by side.
// Halving a box tests one bit of a coordinate, so a box's points are the AND of a plane for each of its cuts,
// and their number is a population count. Nothing is kept for a box, so a device's memory use never grows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "workloads/bsp_density/huge_pages.h"
#include "workloads/bsp_density/team.h"

namespace perfcast::workloads::bsp {

// An axis can be halved this often. It leaves a heavy-tailed axis 14 digits, and is within a double's 53.
constexpr uint32_t max_depth = 48;

// A plane of one tile is 512 bytes: what a warp reads in one coalesced load.
constexpr size_t tile_points = 4096;
constexpr size_t plane_words = tile_points / 64;
struct alignas(64) Plane {
  uint64_t words[plane_words];
};

// Set for every point, and clear for the padding of the last tile.
constexpr uint32_t presence_plane = 0;
// Set for the upper half. The leading bits of all axes lie together, as most boxes read only those.
constexpr uint32_t plane_of(size_t axes, size_t axis, size_t depth) { return 1 + depth * axes + axis; }
constexpr uint32_t axis_of(size_t axes, uint32_t plane) { return (plane - 1) % axes; }

constexpr size_t planes_per_tile(size_t axes) { return 1 + max_depth * axes; }

// A coordinate from 0 to 1, in max_depth bits.
constexpr uint64_t fixed_point(double unit) {
  constexpr int64_t scale = int64_t{1} << max_depth;
  const auto scaled = static_cast<int64_t>(unit * scale);
  return scaled < scale ? scaled : scale - 1;
}

// A view of consecutive tiles.
struct Tiles {
  const Plane* planes = nullptr;
  size_t count = 0;
  size_t planes_each = 0;

  const Plane* operator[](size_t tile) const { return planes + tile * planes_each; }
  size_t tile_bytes() const { return planes_each * sizeof(Plane); }
  Tiles part(size_t first, size_t size) const { return {(*this)[first], size, planes_each}; }
};

class BitPlanes {
 public:
  // `unit` gives a coordinate from 0 to 1, and is called on all the team's threads.
  BitPlanes(size_t points, size_t axes, const std::function<double(size_t point, size_t axis)>& unit,
            Team& team);
  BitPlanes(const BitPlanes&) = delete;
  BitPlanes& operator=(const BitPlanes&) = delete;

  Tiles tiles() const { return tiles_; }

 private:
  LargeArray<Plane> planes_;
  Tiles tiles_;
};

}  // namespace perfcast::workloads::bsp
