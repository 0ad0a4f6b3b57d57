#include "workloads/bsp_density/forest.h"

namespace perfcast::workloads::bsp {
namespace {

constexpr NodeId not_moved = ~NodeId{0};
// The forest may grow this much between collections, so that each node pays for a fraction of a copy.
constexpr size_t growth_factor = 4;
constexpr size_t least_growth = 1 << 15;

}  // namespace

NodeId Forest::leaf(BoxId box, const Boxes& boxes) {
  nodes_.push_back({.weight = boxes[box].weight, .label = box});
  return nodes_.size() - 1;
}

NodeId Forest::join(uint32_t axis, std::array<NodeId, 2> below) {
  const Weight lower = nodes_[below[0]].weight;
  const Weight sum = lower + nodes_[below[1]].weight;
  Node& node = nodes_.emplace_back();
  node.weight = sum;
  node.lower_share = lower.share_of(sum);
  node.label = axis;
  node.below = below;
  return nodes_.size() - 1;
}

BoxId Forest::draw(NodeId root, Random& random, std::vector<Turn>& path) const {
  path.clear();
  NodeId node = root;
  while (!nodes_[node].is_leaf()) {
    const uint32_t side = random.uniform() >= nodes_[node].lower_share;
    path.push_back({node, side});
    node = nodes_[node].below[side];
  }
  return nodes_[node].label;
}

NodeId Forest::cut(std::span<const Turn> path, uint32_t axis, std::array<BoxId, 2> halves,
                   const Boxes& boxes) {
  NodeId changed = join(axis, {leaf(halves[0], boxes), leaf(halves[1], boxes)});
  for (size_t step = path.size(); step-- > 0;) {
    const Node& old = nodes_[path[step].node];
    const bool upper = path[step].side == 1;
    changed = join(old.label, {upper ? old.below[0] : changed, upper ? changed : old.below[1]});
  }
  return changed;
}

NodeId Forest::rescue(NodeId node) {
  if (moved_to_[node] != not_moved) return moved_to_[node];
  Node copy = nodes_[node];
  if (!copy.is_leaf()) copy.below = {rescue(copy.below[0]), rescue(copy.below[1])};
  kept_.push_back(copy);
  return moved_to_[node] = kept_.size() - 1;
}

void Forest::keep_only(std::span<NodeId* const> roots) {
  kept_.clear();
  moved_to_.assign(nodes_.size(), not_moved);
  for (NodeId* root : roots) *root = rescue(*root);
  nodes_.swap(kept_);
  limit_ = growth_factor * nodes_.size() + least_growth;
}

}  // namespace perfcast::workloads::bsp
