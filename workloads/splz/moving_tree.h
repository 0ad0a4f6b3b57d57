// A shortest-path tree whose source can move, which is much cheaper than a new search.
//
// If the new source has an arc to the old one, the old distances plus that arc are upper bounds, and only the
// junctions that gain on them are visited. They are taken by their gain, largest first: that is Dijkstra's
// algorithm with the old distances as potentials. A whole subtree gains the same, so it needs no heap. A
// contraction hierarchy with vector sweeps should be faster on roads, but can blow up on other graphs.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/splz/skeleton.h"
#include "workloads/splz/tree.h"

namespace perfcast::workloads::splz {

// Of tied parents it takes the first link, so a source has one tree, however it was reached.
class MovingTree {
 public:
  // Every source is one of the skeleton's.
  MovingTree(const Skeleton& skeleton, Vertex source);

  const Tree& tree() const { return tree_; }
  void move_to(Vertex source);

 private:
  void restart(Junction source);
  void spread(Junction source, int64_t label);
  void update_roads();

  const Skeleton* skeleton_;
  Junction source_ = 0;
  std::vector<int64_t> labels_;  // of the junctions: lengths from the source, plus a constant
  std::vector<int64_t>
      tilts_;  // of the roads: the difference of their ends' labels, which decides their parents
  Tree tree_;
};

}  // namespace perfcast::workloads::splz
