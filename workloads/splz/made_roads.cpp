#include "workloads/splz/made_roads.h"

#include <algorithm>
#include <cmath>

#include "workloads/program/random.h"

namespace perfcast::workloads::splz {
namespace {

constexpr double vertices_per_junction = 8;
constexpr Vertex main_road_spacing = 8;  // in junctions
constexpr double missing_share = 0.3;    // of the side streets
constexpr double one_way_share = 0.1;
constexpr uint32_t side_street_slowness = 3;
constexpr uint32_t least_weight = 10;  // of an arc on a main road
constexpr uint32_t weight_spread = 90;

struct Street {
  Vertex from;
  Vertex to;
  bool main;
  bool one_way;
};

std::vector<Street> lay_streets(Vertex side, SeededRandom& random) {
  std::vector<Street> streets;
  const auto lay = [&](Vertex from, Vertex to, bool main) {
    if (!main && random.uniform() < missing_share) return;
    if (random.below(2) == 0) std::swap(from, to);
    streets.push_back({from, to, main, !main && random.uniform() < one_way_share});
  };
  for (Vertex row = 0; row < side; ++row) {
    for (Vertex column = 0; column < side; ++column) {
      const Vertex junction = row * side + column;
      if (column + 1 < side) lay(junction, junction + 1, row % main_road_spacing == 0);
      if (row + 1 < side) lay(junction, junction + side, column % main_road_spacing == 0);
    }
  }
  return streets;
}

}  // namespace

Roads make_roads(Vertex vertices, uint64_t seed) {
  SeededRandom random(seed, 0);
  const Vertex side = std::max(static_cast<Vertex>(std::sqrt(vertices / vertices_per_junction)), Vertex{2});
  Roads roads{vertices, {}};
  if (vertices < side * side) return roads;
  const std::vector<Street> streets = lay_streets(side, random);
  Vertex next = side * side;
  for (size_t number = 0; number < streets.size(); ++number) {
    const Street& street = streets[number];
    const Vertex end = next + static_cast<Vertex>((vertices - next) / (streets.size() - number));
    for (Vertex tail = street.from; tail != street.to;) {
      const Vertex head = next < end ? next++ : street.to;
      const auto weight = static_cast<uint32_t>((least_weight + random.below(weight_spread)) *
                                                (street.main ? 1 : side_street_slowness));
      roads.arcs.push_back({tail, head, weight});
      if (!street.one_way) roads.arcs.push_back({head, tail, weight});
      tail = head;
    }
  }
  return roads;
}

}  // namespace perfcast::workloads::splz
