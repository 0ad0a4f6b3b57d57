#include "workloads/splz/moving_tree.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <utility>

namespace perfcast::workloads::splz {
namespace {

// Labels stay between -2 and 2 times `far`, so their differences fit in 63 bits.
constexpr int64_t unreached_label = 2 * far;
// Of a road with neither end reached.
constexpr int64_t no_tilt = std::numeric_limits<int64_t>::min();

// A label for a junction, by one of its incoming links.
struct LabelOffer {
  int64_t gain;
  int64_t label;
  Junction junction;
  uint8_t link;

  bool operator<(const LabelOffer& other) const { return gain < other.gain; }
};

uint8_t parent_of(const Skeleton::Stop& stop, std::array<int64_t, 2> end_labels) {
  std::pair best(unreached_label, no_parent);
  for (const int side : {0, 1}) {
    if (end_labels[side] == unreached_label || stop.lengths[side] == far) continue;
    best = std::min(best, std::pair(end_labels[side] + stop.lengths[side], stop.links[side]));
  }
  return best.second;
}

}  // namespace

MovingTree::MovingTree(const Skeleton& skeleton, Vertex source)
    : skeleton_(&skeleton),
      labels_(skeleton.vertices.size(), unreached_label),
      tilts_(skeleton.roads.size(), no_tilt),
      tree_(skeleton.tree_size, no_parent) {
  spread(skeleton.junction_of(source), 0);
  update_roads();
}

void MovingTree::move_to(Vertex source) {
  const Junction junction = skeleton_->junction_of(source);
  const auto exits = skeleton_->exits_of(junction);
  const auto way_back = std::ranges::find(exits, source_, &Skeleton::Exit::head);
  if (way_back == exits.end() || labels_[source_] < -far) {
    restart(junction);
  } else {
    spread(junction, labels_[source_] - way_back->length);
  }
  update_roads();
}

// The old labels, moved out of reach, are no bounds but still serve as potentials.
void MovingTree::restart(Junction source) {
  const int64_t shift = far - labels_[source_];
  for (int64_t& label : labels_) label = label == unreached_label ? label : label + shift;
  for (const Vertex vertex : skeleton_->vertices) tree_[vertex] = no_parent;
  spread(source, 0);
  for (int64_t& label : labels_) label = label >= far ? unreached_label : label;
}

void MovingTree::spread(Junction source, int64_t source_label) {
  source_ = source;
  std::priority_queue<LabelOffer> offers;
  std::vector<LabelOffer> lesser;
  std::vector<Junction> open;
  const auto take = [&](const LabelOffer& offer) {
    uint8_t& link = tree_[skeleton_->vertices[offer.junction]];
    if (offer.label == labels_[offer.junction]) link = std::min(link, offer.link);
    if (offer.label >= labels_[offer.junction]) return;
    labels_[offer.junction] = offer.label;
    link = offer.link;
    open.push_back(offer.junction);
  };
  offers.push({labels_[source] - source_label, source_label, source, no_parent});
  while (!offers.empty()) {
    const int64_t largest_gain = offers.top().gain;
    take(offers.top());
    offers.pop();
    // Breadth first, so that the processor can fetch the next junctions while it works on this one.
    for (size_t next = 0; next < open.size();) {
      const Junction tail = open[next++];
      const int64_t own = labels_[tail];
      for (const auto& [length, head, link] : skeleton_->exits_of(tail)) {
        const int64_t gain = labels_[head] - (own + length);
        if (gain < 0) continue;
        if (gain == 0 || gain >= largest_gain) {
          take({gain, own + length, head, link});
        } else {
          lesser.push_back({gain, own + length, head, link});
        }
      }
    }
    // Most of them have been beaten meanwhile, and are spared the heap.
    for (const LabelOffer& offer : lesser) {
      if (offer.label <= labels_[offer.junction]) offers.push(offer);
    }
    lesser.clear();
    open.clear();
  }
}

void MovingTree::update_roads() {
  int64_t* tilt = tilts_.data();
  for (const Skeleton::Road& road : skeleton_->roads) {
    const std::array ends{labels_[road.ends[0]], labels_[road.ends[1]]};
    const int64_t now = std::min(ends[0], ends[1]) == unreached_label ? no_tilt : ends[0] - ends[1];
    if (std::exchange(*tilt++, now) == now) continue;
    for (uint32_t stop = road.first_stop; stop < road.end_stop; ++stop) {
      tree_[skeleton_->stops[stop].vertex] = parent_of(skeleton_->stops[stop], ends);
    }
  }
}

}  // namespace perfcast::workloads::splz
