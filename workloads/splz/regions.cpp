#include "workloads/splz/regions.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "workloads/program/random.h"
#include "workloads/splz/dijkstra.h"

namespace perfcast::workloads::splz {
namespace {

// k-means makes most of its gain in its first few rounds.
constexpr int k_means_rounds = 8;

double squared_distance(MapPoint a, MapPoint b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

// Moves each point to its nearest centre. Only centres in a strip as wide as its present one is far can be
// nearer.
void assign_points(std::span<const MapPoint> points, const std::vector<MapPoint>& centres,
                   std::vector<Vertex>& region_of) {
  std::vector<std::pair<double, Vertex>> by_x;
  by_x.reserve(centres.size());
  for (Vertex region = 0; region < centres.size(); ++region) by_x.emplace_back(centres[region].x, region);
  std::ranges::sort(by_x);
  for (size_t i = 0; i < points.size(); ++i) {
    double nearest = squared_distance(points[i], centres[region_of[i]]);
    const auto scan = [&](auto centre, const auto& end) {
      for (; centre != end && (centre->first - points[i].x) * (centre->first - points[i].x) < nearest;
           ++centre) {
        const double distance = squared_distance(points[i], centres[centre->second]);
        if (distance < nearest) region_of[i] = centre->second;
        nearest = std::min(nearest, distance);
      }
    };
    const auto middle = std::ranges::lower_bound(by_x, std::pair(points[i].x, Vertex{0}));
    scan(middle, by_x.end());
    scan(std::make_reverse_iterator(middle), by_x.rend());
  }
}

std::vector<Region> group(const std::vector<Vertex>& region_of, Vertex count) {
  std::vector<Region> regions(count);
  for (Vertex vertex = 0; vertex < region_of.size(); ++vertex) regions[region_of[vertex]].push_back(vertex);
  return regions;
}

LinkLists both_ways(const Roads& roads) {
  std::vector<Arc> arcs = roads.arcs;
  for (const Arc& arc : roads.arcs) arcs.push_back({arc.head, arc.tail, arc.weight});
  return group_by_head(roads.vertices, arcs);
}

// The vertex of each tree from which the way to all its others is shortest: the lowest with over half below
// it.
std::vector<Vertex> centroids(const ShortestPaths& search, const std::vector<Vertex>& region_of,
                              const std::vector<Vertex>& roots) {
  std::vector<Vertex> below(region_of.size(), 1);
  for (auto vertex = search.order.rbegin(); vertex != search.order.rend(); ++vertex) {
    if (search.parents[*vertex] != *vertex) below[search.parents[*vertex]] += below[*vertex];
  }
  std::vector<Vertex> found = roots;
  for (const Vertex vertex : search.order) {
    if (below[vertex] > below[roots[region_of[vertex]]] / 2) found[region_of[vertex]] = vertex;
  }
  return found;
}

// A part of the graph that holds no root joins some region whole, the regions taking turns.
void assign_islands(Links links, Vertex count, std::vector<Vertex>& region_of) {
  Vertex region = 0;
  for (Vertex first = 0; first < links.size(); ++first) {
    if (region_of[first] < count) continue;
    region_of[first] = region = (region + 1) % count;
    for (std::vector<Vertex> open{first}; !open.empty();) {
      const Vertex vertex = open.back();
      open.pop_back();
      for (const Link& link : links[vertex]) {
        if (std::exchange(region_of[link.other], region) != region) open.push_back(link.other);
      }
    }
  }
}

}  // namespace

std::vector<Vertex> random_vertices(Vertex vertices, Vertex count, uint64_t seed) {
  std::vector<Vertex> all(vertices);
  std::iota(all.begin(), all.end(), 0);
  SeededRandom random(seed, 1);
  for (Vertex i = 0; i < count; ++i) std::swap(all[i], all[i + random.below(vertices - i)]);
  all.resize(count);
  return all;
}

std::vector<Region> regions_by_coordinates(std::span<const MapPoint> points, Vertex count, uint64_t seed) {
  std::vector<MapPoint> centres;
  for (const Vertex vertex : random_vertices(points.size(), count, seed)) centres.push_back(points[vertex]);
  std::vector<Vertex> region_of(points.size());
  std::vector<Region> regions;
  for (int round = 0; round < k_means_rounds; ++round) {
    assign_points(points, centres, region_of);
    regions = group(region_of, count);
    for (Vertex number = 0; number < count; ++number) {
      Region& region = regions[number];
      if (region.empty()) continue;
      MapPoint total{0, 0};
      for (const Vertex vertex : region) total = {total.x + points[vertex].x, total.y + points[vertex].y};
      const auto size = static_cast<double>(region.size());
      centres[number] = {total.x / size, total.y / size};
      const auto to_centre = [&](Vertex vertex) { return squared_distance(points[vertex], centres[number]); };
      std::swap(region.front(), *std::ranges::min_element(region, {}, to_centre));
    }
  }
  std::erase_if(regions, [](const Region& region) { return region.empty(); });
  return regions;
}

std::vector<Region> regions_by_distance(const Roads& roads, Vertex count, uint64_t seed) {
  const LinkLists links = both_ways(roads);
  std::vector<Vertex> roots = random_vertices(roads.vertices, count, seed);
  std::vector<Vertex> region_of(roads.vertices, count);
  ShortestPaths search;
  for (int round = 0; round < k_means_rounds; ++round) {
    dijkstra(links.view(), roots, search);
    for (Vertex region = 0; region < count; ++region) region_of[roots[region]] = region;
    for (const Vertex vertex : search.order) region_of[vertex] = region_of[search.parents[vertex]];
    roots = centroids(search, region_of, roots);
  }
  assign_islands(links.view(), count, region_of);
  std::vector<Region> regions = group(region_of, count);
  for (Vertex region = 0; region < count; ++region) {
    std::swap(regions[region].front(), *std::ranges::find(regions[region], roots[region]));
  }
  return regions;
}

}  // namespace perfcast::workloads::splz
