// Cuts a graph into regions of vertices that lie close together, and so have nearly the same trees.
#pragma once

#include <span>
#include <vector>

#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

struct MapPoint {
  double x;
  double y;
};

// Its vertices. The first is its root, near its middle.
using Region = std::vector<Vertex>;

// Distinct ones; `count` is at most `vertices`.
std::vector<Vertex> random_vertices(Vertex vertices, Vertex count, uint64_t seed);

// Both are k-means from `count` random vertices, which puts more regions where the roads are dense and so
// evens out their sizes. Every vertex is in one region, and no region is empty.
// Vertices that share a place may leave fewer regions.
std::vector<Region> regions_by_coordinates(std::span<const MapPoint> points, Vertex count, uint64_t seed);
std::vector<Region> regions_by_distance(const Roads& roads, Vertex count, uint64_t seed);

}  // namespace perfcast::workloads::splz
