#include "workloads/bsp_density/bit_planes.h"

#include <array>

#include "workloads/bsp_density/points.h"

namespace perfcast::workloads::bsp {
namespace {

using BitSquare = std::array<uint64_t, 64>;

// Bit j of word i becomes bit i of word j: each round swaps the off-diagonal quarters of smaller squares.
template <size_t side = 32>
void transpose_bits(BitSquare& square) {
  constexpr uint64_t low_halves = ~uint64_t{0} / ((uint64_t{1} << side) + 1);
  for (size_t corner = 0; corner < 64; corner += 2 * side) {
    for (size_t row = 0; row < side; ++row) {
      const uint64_t change = ((square[corner + row] >> side) ^ square[corner + row + side]) & low_halves;
      square[corner + row] ^= change << side;
      square[corner + row + side] ^= change;
    }
  }
  if constexpr (side > 1) transpose_bits<side / 2>(square);
}

void fill_tile(Plane* tile, ItemRange rows, size_t axes, const std::function<double(size_t, size_t)>& unit) {
  for (size_t word = 0; word < plane_words; ++word) {
    const size_t first = std::min(rows.first + 64 * word, rows.end);
    const size_t present = std::min<size_t>(64, rows.end - first);
    tile[presence_plane].words[word] = present == 64 ? ~uint64_t{0} : (uint64_t{1} << present) - 1;
    for (size_t axis = 0; axis < axes; ++axis) {
      BitSquare square{};
      for (size_t point = 0; point < present; ++point) square[point] = fixed_point(unit(first + point, axis));
      transpose_bits(square);
      for (size_t depth = 0; depth < max_depth; ++depth)
        tile[plane_of(axes, axis, depth)].words[word] = square[max_depth - 1 - depth];
    }
  }
}

}  // namespace

BitPlanes::BitPlanes(size_t points, size_t axes, const std::function<double(size_t, size_t)>& unit,
                     Team& team)
    : tiles_{nullptr, (points + tile_points - 1) / tile_points, planes_per_tile(axes)} {
  planes_.resize(tiles_.count * tiles_.planes_each);
  tiles_.planes = planes_.data();
  team.deal(points, tile_points, [&](ItemRange rows, int) {
    fill_tile(&planes_[rows.first / tile_points * tiles_.planes_each], rows, axes, unit);
  });
}

}  // namespace perfcast::workloads::bsp
