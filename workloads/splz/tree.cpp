#include "workloads/splz/tree.h"

namespace perfcast::workloads::splz {

bool measure_tree(Links incoming, const Tree& tree, Vertex source, std::vector<uint64_t>& distances) {
  if (tree[source] != no_parent) return false;
  distances.assign(tree.size(), unreached);
  distances[source] = 0;
  std::vector<Link> way;  // up from `first`: each vertex, with the weight of the arc into it
  for (Vertex first = 0; first < tree.size(); ++first) {
    if (tree[first] == no_parent) continue;
    Vertex vertex = first;
    while (distances[vertex] == unreached) {
      const std::span<const Link> links = incoming[vertex];
      if (tree[vertex] == no_parent || tree[vertex] >= links.size() || way.size() == tree.size())
        return false;
      way.push_back({vertex, links[tree[vertex]].weight});
      vertex = links[tree[vertex]].other;
    }
    for (uint64_t distance = distances[vertex]; !way.empty(); way.pop_back()) {
      distances[way.back().other] = distance += way.back().weight;
    }
  }
  return true;
}

}  // namespace perfcast::workloads::splz
