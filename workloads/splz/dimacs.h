// Reads the graphs (.gr) and coordinates (.co) of the ninth DIMACS challenge, plain or compressed.
#pragma once

#include <string>
#include <vector>

#include "workloads/splz/regions.h"
#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

// Both throw BadInput, with the line.
Roads read_roads(const std::string& path);
std::vector<MapPoint> read_coordinates(const std::string& path, Vertex vertices);

}  // namespace perfcast::workloads::splz
