#include "workloads/bsp_density/forest.h"

#include <algorithm>
#include <bit>

namespace perfcast::workloads::bsp {
namespace {

// The forest may grow this much between collections, so that each node pays for a fraction of a copy.
constexpr size_t growth_factor = 6;
constexpr size_t least_growth = 1 << 15;

// Enough loads in flight to hide their latency. It is fixed, so that the draws do not depend on the threads.
constexpr size_t trees_per_walk = 25;

}  // namespace

Forest::Forest(const Boxes& boxes, Team& team)
    : boxes_(boxes), team_(team), nodes_{Node{.weight = boxes[whole_cube].weight, .label = whole_cube}} {}

void Forest::draw(std::span<Move> moves, uint64_t seed) {
  walks_.resize((moves.size() + trees_per_walk - 1) / trees_per_walk);
  team_.deal(moves.size(), trees_per_walk, [&](ItemRange run, int) {
    descend(moves.subspan(run.first, run.size()), walks_[run.first / trees_per_walk],
            SeededRandom(seed, run.first));
  });
}

void Forest::descend(std::span<Move> moves, Walk& walk, SeededRandom random) const {
  std::vector<Turn>& turns = walk.turns;
  turns.clear();
  for (size_t step = 0; step < moves.size() + turns.size(); ++step) {
    const bool at_root = step < moves.size();
    const uint32_t move = at_root ? step : turns[step - moves.size()].move;
    const Node& node = nodes_[at_root ? moves[step].root : turns[step - moves.size()].taken];
    if (node.is_leaf()) {
      moves[move].box = node.label;
      continue;
    }
    const uint16_t side = random.uniform() >= node.lower_share;
    Turn& turn = turns.emplace_back();
    turn.move = move;
    turn.taken = node.below[side];
    turn.passed = node.below[1 - side];
    turn.axis = node.label;
    turn.side = side;
    __builtin_prefetch(&nodes_[turn.taken]);
    __builtin_prefetch(&nodes_[turn.passed]);
  }
  for (Move& move : moves) move.axis = boxes_.draw_axis(move.box, random.uniform());
  for (Move& move : moves) move.halves = boxes_.known_halves(move.box, move.axis);
}

void Forest::cut(std::span<Move> moves) {
  for (size_t walk = 0; walk < walks_.size(); ++walk) {
    walks_[walk].first_new = size_;
    size_ += walks_[walk].turns.size() + 3 * std::min(trees_per_walk, moves.size() - walk * trees_per_walk);
  }
  if (size_ > nodes_.size()) nodes_.resize(size_);
  team_.deal(moves.size(), trees_per_walk, [&](ItemRange run, int) {
    ascend(moves.subspan(run.first, run.size()), walks_[run.first / trees_per_walk]);
  });
}

void Forest::ascend(std::span<Move> moves, Walk& walk) {
  NodeId next = walk.first_new;
  for (Move& move : moves)
    move.gain = boxes_[move.halves[0]].fit + boxes_[move.halves[1]].fit - boxes_[move.box].fit;
  // The drawn leaf's place is one more turn, between two new leaves.
  for (uint32_t index = 0; index < moves.size(); ++index) {
    Move& move = moves[index];
    move.root = next;
    walk.turns.push_back({index, next, next + 1, static_cast<uint16_t>(move.axis), 0});
    for (const BoxId half : move.halves) nodes_[next++] = {.weight = boxes_[half].weight, .label = half};
  }
  for (size_t step = walk.turns.size(); step-- > 0;) {
    const Turn& turn = walk.turns[step];
    NodeId& changed = moves[turn.move].root;
    const NodeId swap = (changed ^ turn.passed) * turn.side;  // a branch on the side would be mispredicted
    const std::array below{changed ^ swap, turn.passed ^ swap};
    const Weight lower = nodes_[below[0]].weight;
    const Weight sum = lower + nodes_[below[1]].weight;
    changed = next++;
    nodes_[changed] = {sum, lower.share_of(sum), turn.axis, below};
  }
}

// A node lies after those below it. So one sweep down the array marks what is kept, one sweep up moves it,
// and neither waits for memory.
void Forest::keep_only(std::span<NodeId* const> roots) {
  kept_.assign(size_ / 64 + 1, 0);
  const auto keep = [&](NodeId id) { kept_[id / 64] |= uint64_t{1} << id % 64; };
  for (const NodeId* root : roots) keep(*root);
  for (size_t word = kept_.size(); word-- > 0;) {
    for (uint64_t open = kept_[word]; open != 0;) {
      const int bit = 63 - std::countl_zero(open);
      const Node& node = nodes_[64 * word + bit];
      if (!node.is_leaf()) std::ranges::for_each(node.below, keep);
      open = kept_[word] & ((uint64_t{1} << bit) - 1);
    }
  }
  moved_to_.resize(nodes_.size());
  NodeId next = 0;
  for (size_t word = 0; word < kept_.size(); ++word) {
    for (uint64_t open = kept_[word]; open != 0; open &= open - 1) {
      const size_t id = 64 * word + std::countr_zero(open);
      Node& node = nodes_[next] = nodes_[id];
      if (!node.is_leaf()) node.below = {moved_to_[node.below[0]], moved_to_[node.below[1]]};
      moved_to_[id] = next++;
    }
  }
  for (NodeId* root : roots) *root = moved_to_[*root];
  size_ = next;
  limit_ = growth_factor * size_ + least_growth;
}

}  // namespace perfcast::workloads::bsp
