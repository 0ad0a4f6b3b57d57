#include "workloads/splz/skeleton.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace perfcast::workloads::splz {
namespace {

constexpr Junction no_junction = std::numeric_limits<Junction>::max();

Vertex beyond(const JunctionNetwork& network, Vertex previous, Vertex vertex) {
  const auto [one, other] = network.sides[vertex];
  return one == previous ? other : one;
}

// The road through a vertex, from junction to junction. A ring without one starts and ends at the vertex.
void trace_road(const JunctionNetwork& network, const std::vector<Junction>& junctions, Vertex through,
                std::vector<Vertex>& road) {
  const auto walk_on = [&] {
    while (junctions[road.back()] == no_junction && road.back() != through) {
      road.push_back(beyond(network, road[road.size() - 2], road.back()));
    }
  };
  road = {through, network.sides[through][0]};
  walk_on();
  if (road.back() == through) return;
  std::ranges::reverse(road);
  road.push_back(network.sides[through][1]);
  walk_on();
}

// Extends a way of that length by the arc between two neighbours. Gives `far` if either is missing.
std::pair<int64_t, uint8_t> extend(const JunctionNetwork& network, int64_t length, Vertex tail, Vertex head) {
  const std::span<const Link> links = network.incoming[head];
  const auto link = std::ranges::find(links, tail, &Link::other);
  if (length == far || link == links.end()) return {far, 0};
  return {length + network.length(*link), link - links.begin()};
}

using ExitFrom = std::pair<Junction, Skeleton::Exit>;

void add_road(const JunctionNetwork& network, const std::vector<Junction>& junctions,
              const std::vector<Vertex>& road, Skeleton& skeleton, std::vector<ExitFrom>& exits) {
  const std::array ends{junctions[road.front()], junctions[road.back()]};
  const auto first_stop = static_cast<uint32_t>(skeleton.stops.size());
  const size_t last = road.size() - 1;
  for (size_t place = 1; place < last; ++place) skeleton.stops.push_back({.vertex = road[place]});
  skeleton.roads.push_back({ends, first_stop, static_cast<uint32_t>(skeleton.stops.size())});
  for (const int side : {0, 1}) {
    const auto place = [&](size_t step) { return side == 0 ? step : last - step; };
    int64_t length = 0;
    uint8_t link = 0;
    for (size_t step = 1; step <= last; ++step) {
      std::tie(length, link) = extend(network, length, road[place(step - 1)], road[place(step)]);
      if (step == last) break;
      Skeleton::Stop& stop = skeleton.stops[first_stop + place(step) - 1];
      stop.lengths[side] = length;
      stop.links[side] = link;
    }
    if (length != far && ends[0] != ends[1]) exits.push_back({ends[side], {length, ends[1 - side], link}});
  }
}

}  // namespace

JunctionNetwork::JunctionNetwork(Links incoming_links)
    : incoming(incoming_links), has_two_sides(incoming.size()), sides(incoming.size()) {
  const LinkLists outgoing = reversed(incoming);
  std::vector<Vertex> neighbours;
  int64_t heaviest_path = 0;  // a path enters each vertex at most once
  for (Vertex vertex = 0; vertex < incoming.size(); ++vertex) {
    const std::span<const Link> links = incoming[vertex];
    if (!links.empty()) {
      const auto [lightest, heaviest] = std::ranges::minmax(links, {}, &Link::weight);
      heaviest_path += heaviest.weight;
      unit += lightest.weight == 0;
    }
    neighbours.clear();
    for (const Link& link : links) neighbours.push_back(link.other);
    for (const Link& link : outgoing.view()[vertex]) neighbours.push_back(link.other);
    std::ranges::sort(neighbours);
    has_two_sides[vertex] = std::unique(neighbours.begin(), neighbours.end()) - neighbours.begin() == 2;
    if (has_two_sides[vertex]) sides[vertex] = {neighbours[0], neighbours[1]};
  }
  if (heaviest_path >= far / unit - 1) {
    throw base::BadInput("the weights are too large for a graph with so many arcs of weight 0",
                         "divide them by a constant");
  }
}

Skeleton::Skeleton(const JunctionNetwork& network, std::span<const Vertex> sources)
    : tree_size(network.incoming.size()) {
  std::vector<bool> untraced = network.has_two_sides;
  for (const Vertex source : sources) untraced[source] = false;
  std::vector<Junction> junctions(tree_size, no_junction);
  for (Vertex vertex = 0; vertex < tree_size; ++vertex) {
    if (untraced[vertex]) continue;
    junctions[vertex] = vertices.size();
    vertices.push_back(vertex);
  }
  stops.reserve(tree_size - vertices.size());

  std::vector<ExitFrom> found;
  std::vector<Vertex> road;
  for (Vertex vertex = 0; vertex < tree_size; ++vertex) {
    if (untraced[vertex]) {
      trace_road(network, junctions, vertex, road);
      for (const Vertex stop : road) untraced[stop] = false;
      if (road.front() != vertex) add_road(network, junctions, road, *this, found);
    } else if (junctions[vertex] != no_junction) {
      uint8_t place = 0;
      for (const Link& link : network.incoming[vertex]) {
        const Exit exit{network.length(link), junctions[vertex], place++};
        if (junctions[link.other] != no_junction) found.emplace_back(junctions[link.other], exit);
      }
    }
  }
  starts.resize(vertices.size() + 1);
  exits.resize(found.size());
  for (const auto& [tail, exit] : found) ++starts[tail];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const auto& [tail, exit] : found) exits[--starts[tail]] = exit;
}

Junction Skeleton::junction_of(Vertex source) const {
  return std::ranges::lower_bound(vertices, source) - vertices.begin();
}

}  // namespace perfcast::workloads::splz
