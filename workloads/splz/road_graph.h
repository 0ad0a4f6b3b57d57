// A directed graph with whole weights, as a list of arcs and in the form that the trees refer to.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace perfcast::workloads::splz {

using Vertex = uint32_t;  // from 0; users count from 1
// With the helpers of `incoming_links`, vertices and links can still be counted in 32 bits.
constexpr Vertex max_vertices = 100'000'000;
constexpr uint32_t max_arcs = 1'000'000'000;
// One byte names a link, and one of its values is taken.
constexpr size_t max_incoming = 255;

struct Arc {
  Vertex tail;
  Vertex head;
  uint32_t weight;
};

struct Roads {
  Vertex vertices = 0;
  std::vector<Arc> arcs;
};

// An arc as one of its ends sees it.
struct Link {
  Vertex other;
  uint32_t weight;
};

// Each vertex's links, in memory that someone else owns.
struct Links {
  std::span<const uint32_t> starts;  // of each vertex in `all`, then their number
  std::span<const Link> all;

  Vertex size() const { return static_cast<Vertex>(starts.size() - 1); }
  std::span<const Link> operator[](Vertex vertex) const {
    return {all.data() + starts[vertex], all.data() + starts[vertex + 1]};
  }
};

struct LinkLists {
  std::vector<uint32_t> starts;
  std::vector<Link> all;

  Links view() const { return {starts, all}; }
};

// For each head, its arcs' tails, in the order given.
LinkLists group_by_head(Vertex vertices, std::span<const Arc> arcs);
LinkLists reversed(Links links);

// Each vertex's incoming links, by ascending tail, without self-loops and with only the lightest of parallel
// arcs. Where more than max_incoming remain, they lead to helpers: added vertices, numbered after the real
// ones, that pass on to the head at no cost.
LinkLists incoming_links(const Roads& roads);

}  // namespace perfcast::workloads::splz
