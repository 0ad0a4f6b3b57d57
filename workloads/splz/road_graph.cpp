#include "workloads/splz/road_graph.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace perfcast::workloads::splz {
namespace {

std::vector<Arc> useful_arcs(std::vector<Arc> arcs) {
  std::erase_if(arcs, [](const Arc& arc) { return arc.tail == arc.head; });
  std::sort(arcs.begin(), arcs.end(), [](const Arc& a, const Arc& b) {
    return std::tie(a.head, a.tail, a.weight) < std::tie(b.head, b.tail, b.weight);
  });
  const auto parallel = [](const Arc& a, const Arc& b) { return a.head == b.head && a.tail == b.tail; };
  arcs.erase(std::unique(arcs.begin(), arcs.end(), parallel), arcs.end());
  return arcs;
}

}  // namespace

LinkLists group_by_head(Vertex vertices, std::span<const Arc> arcs) {
  LinkLists lists{std::vector<uint32_t>(size_t{vertices} + 1), std::vector<Link>(arcs.size())};
  for (const Arc& arc : arcs) ++lists.starts[arc.head];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (size_t i = arcs.size(); i > 0; --i) {
    const Arc& arc = arcs[i - 1];
    lists.all[--lists.starts[arc.head]] = {arc.tail, arc.weight};
  }
  return lists;
}

LinkLists reversed(Links links) {
  std::vector<Arc> arcs;
  arcs.reserve(links.all.size());
  for (Vertex vertex = 0; vertex < links.size(); ++vertex) {
    for (const Link& link : links[vertex]) arcs.push_back({vertex, link.other, link.weight});
  }
  return group_by_head(links.size(), arcs);
}

LinkLists incoming_links(const Roads& roads) {
  std::vector<Arc> arcs = useful_arcs(roads.arcs);
  Vertex vertices = roads.vertices;
  // The arcs from a vertex's helpers join the end of the list, where they may get helpers in their turn.
  for (size_t first = 0, end = 0; first < arcs.size(); first = end) {
    const Vertex head = arcs[first].head;
    while (end < arcs.size() && arcs[end].head == head) ++end;
    if (end - first <= max_incoming) continue;
    for (size_t i = first; i < end; ++i) {
      if ((i - first) % max_incoming == 0) arcs.push_back({vertices++, head, 0});
      arcs[i].head = vertices - 1;
    }
  }
  return group_by_head(vertices, arcs);
}

}  // namespace perfcast::workloads::splz
