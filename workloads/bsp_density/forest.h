// The particles' partitions, as binary trees that share their unchanged parts. A node never changes, so a
// cut copies one path, and resampling copies one number.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/bsp_density/boxes.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {

using NodeId = uint32_t;

class Forest {
 public:
  struct Node {
    Weight weight;                  // of all cuts below it
    float lower_share = 0;          // of that weight
    uint32_t label = 0;             // a leaf's box, or else the axis that was cut
    std::array<NodeId, 2> below{};  // both 0 in a leaf

    bool is_leaf() const { return below[0] == below[1]; }
  };
  // A node on the way to a leaf, and the side that was taken.
  struct Turn {
    NodeId node;
    uint32_t side;
  };

  const Node& operator[](NodeId node) const { return nodes_[node]; }
  NodeId leaf(BoxId box, const Boxes& boxes);

  // Draws a leaf by its weight, and gives its box. The root's weight must not be zero.
  BoxId draw(NodeId root, Random& random, std::vector<Turn>& path) const;
  // The root of a tree in which the leaf at the end of the path is cut.
  NodeId cut(std::span<const Turn> path, uint32_t axis, std::array<BoxId, 2> halves, const Boxes& boxes);

  // Whether keep_only() would now be worth its time.
  bool is_overgrown() const { return nodes_.size() > limit_; }
  // Drops all other trees, and renumbers these.
  void keep_only(std::span<NodeId* const> roots);

 private:
  NodeId join(uint32_t axis, std::array<NodeId, 2> below);
  NodeId rescue(NodeId node);

  std::vector<Node> nodes_;
  size_t limit_ = 0;
  // For keep_only(), which so reuses their pages.
  std::vector<Node> kept_;
  std::vector<NodeId> moved_to_;
};

}  // namespace perfcast::workloads::bsp
