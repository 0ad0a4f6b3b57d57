#include "workloads/splz/moving_tree.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "base/error.h"

namespace perfcast::workloads::splz {
namespace {

// No path is this long. Labels stay between -2 and 2 times it, so their differences fit in 63 bits.
constexpr int64_t far = int64_t{1} << 60;
constexpr int64_t unreached_label = 2 * far;

// A label for a vertex, by one of its incoming links.
struct Offer {
  int64_t gain;
  int64_t label;
  Vertex vertex;
  uint8_t link;

  bool operator<(const Offer& other) const { return gain < other.gain; }
};

}  // namespace

Network::Network(Links incoming_links)
    : incoming(incoming_links), starts(incoming.starts.size()), exits(incoming.all.size()) {
  for (const Link& link : incoming.all) ++starts[link.other];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  // A path enters each vertex at most once.
  int64_t heaviest_path = 0;
  for (Vertex head = 0; head < incoming.size(); ++head) {
    uint32_t heaviest = 0;
    bool has_zero = false;
    uint8_t place = 0;
    for (const auto& [tail, weight] : incoming[head]) {
      exits[--starts[tail]] = {head, weight, place++};
      heaviest = std::max(heaviest, weight);
      has_zero |= weight == 0;
    }
    heaviest_path += heaviest;
    unit += has_zero;
  }
  if (heaviest_path >= far / unit - 1) {
    throw base::BadInput("the weights are too large for a graph with so many arcs of weight 0",
                         "divide them by a constant");
  }
}

MovingTree::MovingTree(const Network& network, Vertex source)
    : network_(&network),
      source_(source),
      labels_(network.incoming.size(), unreached_label),
      tree_(labels_.size(), no_parent) {
  spread(source, 0);
}

void MovingTree::move_to(Vertex source) {
  const auto exits = network_->exits_of(source);
  const auto way_back = std::ranges::find(exits, source_, &Network::Exit::head);
  if (way_back == exits.end() || labels_[source_] < -far) return restart(source);
  spread(source, labels_[source_] - network_->length(*way_back));
}

// The old labels, moved out of reach, are no bounds but still serve as potentials.
void MovingTree::restart(Vertex source) {
  const int64_t shift = far - labels_[source_];
  for (int64_t& label : labels_) label = label == unreached_label ? label : label + shift;
  std::ranges::fill(tree_, no_parent);
  spread(source, 0);
  for (int64_t& label : labels_) label = label >= far ? unreached_label : label;
}

void MovingTree::spread(Vertex source, int64_t source_label) {
  // Local copies, since a store of a byte could change any member for all that the compiler knows.
  const uint32_t* const starts = network_->starts.data();
  const Network::Exit* const exits = network_->exits.data();
  int64_t* const labels = labels_.data();
  uint8_t* const tree = tree_.data();
  source_ = source;
  std::priority_queue<Offer> offers;
  offers.push({labels[source] - source_label, source_label, source, no_parent});
  std::vector<Vertex> open;
  while (!offers.empty()) {
    const Offer best = offers.top();
    offers.pop();
    if (best.label == labels[best.vertex]) tree[best.vertex] = std::min(tree[best.vertex], best.link);
    if (best.label >= labels[best.vertex]) continue;
    labels[best.vertex] = best.label;
    tree[best.vertex] = best.link;
    open.push_back(best.vertex);
    while (!open.empty()) {
      const Vertex vertex = open.back();
      open.pop_back();
      const int64_t own = labels[vertex];
      const Network::Exit* const end = exits + starts[vertex + 1];
      for (const Network::Exit* exit = exits + starts[vertex]; exit != end; ++exit) {
        const Vertex head = exit->head;
        const int64_t label = own + network_->length(*exit);
        const int64_t gain = labels[head] - label;
        if (gain < 0) continue;
        if (gain >= best.gain) {
          labels[head] = label;
          tree[head] = exit->link;
          open.push_back(head);
        } else if (gain > 0) {
          offers.push({gain, label, head, exit->link});
        } else {
          tree[head] = std::min(tree[head], exit->link);
        }
      }
    }
  }
}

}  // namespace perfcast::workloads::splz
