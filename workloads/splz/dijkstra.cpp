#include "workloads/splz/dijkstra.h"

#include <queue>

namespace perfcast::workloads::splz {

void dijkstra(Links outgoing, std::span<const Vertex> sources, ShortestPaths& search) {
  struct Label {
    uint64_t distance;
    Vertex vertex;

    bool operator<(const Label& other) const { return distance > other.distance; }
  };
  search.distances.assign(outgoing.size(), unreached);
  search.parents.resize(outgoing.size());
  search.order.clear();
  std::priority_queue<Label> heap;
  for (const Vertex source : sources) {
    search.distances[source] = 0;
    search.parents[source] = source;
    heap.push({0, source});
  }
  while (!heap.empty()) {
    const auto [distance, vertex] = heap.top();
    heap.pop();
    if (distance > search.distances[vertex]) continue;
    search.order.push_back(vertex);
    for (const auto& [head, weight] : outgoing[vertex]) {
      if (distance + weight >= search.distances[head]) continue;
      search.distances[head] = distance + weight;
      search.parents[head] = vertex;
      heap.push({distance + weight, head});
    }
  }
}

}  // namespace perfcast::workloads::splz
