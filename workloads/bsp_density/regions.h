// A finished partition of the unit cube, and the density that is constant on each of its regions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace perfcast::workloads::bsp {

struct Regions {
  // A node of the tree of cuts. The lower half's node follows its parent's.
  struct Node {
    uint32_t upper = 0;  // the upper half's node; 0 for a region
    uint32_t axis = 0;
    uint32_t depth = 0;   // cuts above it: on that axis, or for a region on all
    uint32_t points = 0;  // of a region

    bool is_region() const { return upper == 0; }
    bool operator==(const Node&) const = default;
  };

  uint32_t points = 0;
  std::vector<Node> nodes;

  size_t size() const { return (nodes.size() + 1) / 2; }
  double score() const;
  double probability(const Node& region) const;
  // At coordinates from 0 to 1.
  double log_density(std::span<const double> unit) const;
  // Takes the cuts and the counts into a hash.
  uint64_t fingerprint(uint64_t hash) const;

  bool operator==(const Regions&) const = default;
};

}  // namespace perfcast::workloads::bsp
