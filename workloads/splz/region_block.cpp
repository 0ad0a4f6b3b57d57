#include "workloads/splz/region_block.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <unordered_map>
#include <utility>

#include "workloads/splz/moving_tree.h"
#include "workloads/splz/tree_code.h"

namespace perfcast::workloads::splz {
namespace {

// A code above this share of a tree suggests that the vertex reaches other parts of the graph than its
// dictionary does. If it reaches little, the tree without parents is the better dictionary.
constexpr size_t poor_code_divisor = 16;

struct Dictionary {
  std::shared_ptr<const Tree> tree;
  uint64_t offset;
};

// The latest ancestors, oldest first.
using Lineage = std::deque<Dictionary>;
// A place in the region's list of vertices.
using Member = uint32_t;

class BlockMaker {
 public:
  BlockMaker(const JunctionNetwork& network, const Region& region, size_t dictionary_distance)
      : incoming_(network.incoming),
        skeleton_(network, region),
        region_(region),
        dictionary_distance_(dictionary_distance),
        children_(region.size()),
        parentless_(network.incoming.size(), no_parent) {
    for (Member member = 0; member < region.size(); ++member) waiting_[region[member]] = member;
  }

  RegionBlock make() && {
    MovingTree tree(skeleton_, region_[0]);
    block_ = {tree.tree(), std::vector<uint64_t>(region_.size())};
    const Dictionary root{std::make_shared<Tree>(tree.tree()), 0};
    adopt_reached(0, tree.tree());
    descend(0, tree, {root}, 0);
    for (Member top = 1; top < region_.size(); ++top) {
      if (!waiting_.contains(region_[top])) continue;
      Lineage lineage{root};
      step(top, tree, lineage);
      adopt_reached(top, tree.tree());
      descend(top, tree, {lineage.back()}, 0);
    }
    return std::move(block_);
  }

 private:
  // Hangs each waiting member that the tree reaches on its nearest waiting ancestor.
  void adopt_reached(Member top, const Tree& tree) {
    for (Member member = top + 1; member < region_.size(); ++member) {
      Vertex vertex = region_[member];
      if (tree[vertex] == no_parent || !waiting_.contains(vertex)) continue;
      do {
        vertex = incoming_[vertex][tree[vertex]].other;
      } while (!waiting_.contains(vertex));
      children_[waiting_[vertex]].push_back(member);
    }
    std::vector<Member> family{top};
    for (size_t i = 0; i < family.size(); ++i) {
      waiting_.erase(region_[family[i]]);
      family.insert(family.end(), children_[family[i]].begin(), children_[family[i]].end());
    }
    put_largest_children_last(family);
  }

  // `family` has parents before their children.
  void put_largest_children_last(const std::vector<Member>& family) {
    std::vector<Member> sizes(region_.size(), 1);
    for (size_t i = family.size(); i > 0; --i) {
      const Member member = family[i - 1];
      std::vector<Member>& children = children_[member];
      if (children.empty()) continue;
      for (const Member child : children) sizes[member] += sizes[child];
      std::swap(children.back(),
                *std::ranges::max_element(children, {}, [&](Member child) { return sizes[child]; }));
    }
  }

  // The largest child takes the tree over and the others get a copy, so at most log2(members) copies live at
  // once.
  void descend(Member member, MovingTree& tree, Lineage lineage, size_t level) {
    while (!children_[member].empty()) {
      const std::vector<Member>& children = children_[member];
      for (size_t i = 0; i + 1 < children.size(); ++i) {
        MovingTree& copy = level < copies_.size() ? copies_[level] = tree : copies_.emplace_back(tree);
        Lineage branch = lineage;
        step(children[i], copy, branch);
        descend(children[i], copy, std::move(branch), level + 1);
      }
      member = children.back();
      step(member, tree, lineage);
    }
  }

  // Moves the tree to the member, and writes its record.
  void step(Member member, MovingTree& moving, Lineage& lineage) {
    moving.move_to(region_[member]);
    const Tree& tree = moving.tree();
    const uint64_t offset = block_.offsets[member] = block_.bytes.size();
    uint64_t back = offset - lineage.front().offset;
    std::vector<uint8_t> code = encode_tree(tree, *lineage.front().tree);
    if (code.size() > tree.size() / poor_code_divisor) {
      if (std::vector<uint8_t> alone = encode_tree(tree, parentless_); alone.size() < code.size()) {
        code = std::move(alone);
        back = 0;
      }
    }
    append_number(block_.bytes, back);
    append_number(block_.bytes, code.size());
    block_.bytes.insert(block_.bytes.end(), code.begin(), code.end());
    if (lineage.size() == dictionary_distance_) lineage.pop_front();
    lineage.push_back({std::make_shared<Tree>(tree), offset});
  }

  Links incoming_;
  Skeleton skeleton_;
  const Region& region_;
  size_t dictionary_distance_;
  std::unordered_map<Vertex, Member> waiting_;  // not yet in any family
  std::vector<std::vector<Member>> children_;
  std::deque<MovingTree> copies_;  // one for each level of `descend`, kept to reuse its memory
  Tree parentless_;
  RegionBlock block_;
};

}  // namespace

RegionBlock make_block(const JunctionNetwork& network, const Region& region, size_t dictionary_distance) {
  return BlockMaker(network, region, dictionary_distance).make();
}

}  // namespace perfcast::workloads::splz
