// A shortest-path tree whose source can move, which is much cheaper than a new search.
//
// If the new source has an arc to the old one, the old distances plus that arc are upper bounds, and only the
// vertices that gain on them are visited. They are taken by their gain, largest first: that is Dijkstra's
// algorithm with the old distances as potentials. A whole subtree gains the same, so it needs no heap. A
// contraction hierarchy with vector sweeps should be faster on roads, but can blow up on other graphs.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/splz/tree.h"

namespace perfcast::workloads::splz {

// The graph as the searches want it.
struct Network {
  struct Exit {
    Vertex head;
    uint32_t weight;
    uint8_t link;  // its place among the head's incoming links
  };

  // Throws BadInput if the weights are so large that a path's length could overflow.
  explicit Network(Links incoming_links);

  std::span<const Exit> exits_of(Vertex vertex) const {
    return {exits.data() + starts[vertex], exits.data() + starts[vertex + 1]};
  }
  // An arc of weight 0 counts for less than any other but for more than nothing, or tied parents could form a
  // cycle.
  int64_t length(const Exit& exit) const { return exit.weight == 0 ? 1 : exit.weight * unit; }

  Links incoming;
  std::vector<uint32_t> starts;
  std::vector<Exit> exits;
  int64_t unit = 1;
};

// Of tied parents it takes the first link, so a source has one tree, however it was reached.
class MovingTree {
 public:
  MovingTree(const Network& network, Vertex source);

  const Tree& tree() const { return tree_; }
  void move_to(Vertex source);

 private:
  void restart(Vertex source);
  void spread(Vertex source, int64_t label);

  const Network* network_;
  Vertex source_;
  std::vector<int64_t> labels_;  // lengths from the source, plus a constant
  Tree tree_;
};

}  // namespace perfcast::workloads::splz
