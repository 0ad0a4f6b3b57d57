// Makes a road network of any size: a grid of junctions with gaps, fast main roads and one-way streets.
#pragma once

#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

// As on a map, most vertices lie along a road, and a few cannot be reached.
Roads make_roads(Vertex vertices, uint64_t seed);

}  // namespace perfcast::workloads::splz
