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
  struct alignas(32) Node {
    Weight weight;                  // of all cuts below it
    float lower_share = 0;          // of that weight
    uint32_t label = 0;             // a leaf's box, or else the axis that was cut
    std::array<NodeId, 2> below{};  // both 0 in a leaf

    bool is_leaf() const { return below[0] == below[1]; }
  };
  // The cut that one tree is to get.
  struct Move {
    NodeId root = 0;
    BoxId box = whole_cube;
    uint32_t axis = 0;
    std::array<BoxId, 2> halves{};
    double gain = 0;  // in the sum of box_fit
  };

  // With one tree, which is the whole cube at node 0.
  Forest(const Boxes& boxes, Team& team);

  const Node& operator[](NodeId node) const { return nodes_[node]; }

  // Sets each move's box and axis to a cut in its tree, drawn by weight. No root's weight may be zero.
  void draw(std::span<Move> moves, uint64_t seed);
  // Once those moves' halves are counted: sets each one's gain, and its root to that of a tree with the cut.
  void cut(std::span<Move> moves);

  // Whether keep_only() would now be worth its time.
  bool is_overgrown() const { return size_ > limit_; }
  // Drops all other trees, and renumbers these.
  void keep_only(std::span<NodeId* const> roots);

 private:
  // One node on the way down to a leaf.
  struct Turn {
    uint32_t move;
    NodeId taken;
    NodeId passed;
    uint16_t axis;
    uint16_t side;
  };

  // Some trees, which one thread walks in step: a walk through one would wait for memory at every node.
  struct alignas(64) Walk {
    std::vector<Turn> turns;  // from the roots down
    NodeId first_new = 0;
  };

  void descend(std::span<Move> moves, Walk& walk, SeededRandom random) const;
  void ascend(std::span<Move> moves, Walk& walk);

  const Boxes& boxes_;
  Team& team_;
  LargeArray<Node> nodes_;
  size_t size_ = 1;  // the nodes in use
  size_t limit_ = 0;
  std::vector<Walk> walks_;  // of the last draw
  // For keep_only(), which so reuses their pages.
  std::vector<uint64_t> kept_;  // a bit for each node
  LargeArray<NodeId> moved_to_;
};

}  // namespace perfcast::workloads::bsp
