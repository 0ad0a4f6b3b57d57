// The graph as the searches want it. Most vertices of a map lie along a road, with two neighbours, and their
// parents follow from the distances of the road's ends. So a search runs on the junctions alone.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

// No path is this long.
constexpr int64_t far = int64_t{1} << 60;

// What all regions' skeletons share.
struct JunctionNetwork {
  // Throws BadInput if the weights are so large that a path could be `far` long.
  explicit JunctionNetwork(Links incoming_links);

  // An arc of weight 0 counts for less than any other but for more than nothing, or tied parents could form a
  // cycle.
  int64_t length(const Link& link) const { return link.weight == 0 ? 1 : link.weight * unit; }

  Links incoming;
  int64_t unit = 1;
  std::vector<bool> has_two_sides;           // exactly two neighbours, whichever way their arcs run
  std::vector<std::array<Vertex, 2>> sides;  // those
};

using Junction = uint32_t;

struct Skeleton {
  // An arc or a whole road.
  struct Exit {
    int64_t length;
    Junction head;
    uint8_t link;  // by which it enters the head
  };
  struct Road {
    std::array<Junction, 2> ends;
    uint32_t first_stop;
    uint32_t end_stop;
  };
  // A vertex along a road, and the way to it from either end.
  struct Stop {
    std::array<int64_t, 2> lengths;  // `far` if there is none
    Vertex vertex;
    std::array<uint8_t, 2> links;
  };

  // The sources count as junctions.
  Skeleton(const JunctionNetwork& network, std::span<const Vertex> sources);

  Junction junction_of(Vertex source) const;
  std::span<const Exit> exits_of(Junction junction) const {
    return {exits.data() + starts[junction], exits.data() + starts[junction + 1]};
  }

  Vertex tree_size;
  std::vector<Vertex> vertices;  // of the junctions, ascending
  std::vector<uint32_t> starts;
  std::vector<Exit> exits;
  std::vector<Road> roads;
  std::vector<Stop> stops;
};

}  // namespace perfcast::workloads::splz
