#include "workloads/bsp_density/boxes.h"

#include <algorithm>

#include "workloads/bsp_density/score.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {

Boxes::Boxes(RegionCounter& counter, uint32_t points, std::span<const Values> axes)
    : counter_(counter), axes_(axes.begin(), axes.end()) {
  boxes_.push_back({.condition = condition_of(presence_plane, 1), .points = points});
  for (const Values values : axes_) cuts_.push_back({.allowed = values != Values::constant && points > 1});
  open_.push_back({whole_cube, presence_plane, next_planes(whole_cube), {no_box, whole_cube}});
  count_new();
}

uint32_t Boxes::draw_axis(BoxId box, double uniform) const {
  const Cut* cuts = &cuts_[box * axes_.size()];
  uint32_t axis = 0;
  for (size_t other = 0; other < axes_.size(); ++other) axis += uniform >= cuts[other].summed_share;
  return axis;
}

std::array<BoxId, 2> Boxes::halves(BoxId box, uint32_t axis) {
  const uint32_t split = plane_of(axes_.size(), axis, cuts_of(box)[axis].depth);
  std::array<BoxId, 2> both{};
  std::array<BoxId, 2> fresh{no_box, no_box};
  for (const uint32_t side : {0U, 1U}) {
    const uint64_t key = boxes_[box].key + mix(0, condition_of(split, side));
    const auto [place, is_new] = by_key_.try_emplace(key, boxes_.size());
    both[side] = place->second;
    if (is_new && add_half(box, axis, side, key)) fresh[side] = both[side];
  }
  const BoxId either = std::min(fresh[0], fresh[1]);
  if (either != no_box) open_.push_back({box, split, next_planes(either), fresh});
  return cuts_of(box)[axis].halves = both;
}

// False for a half that has too few points to be cut, and so needs no counting.
bool Boxes::add_half(BoxId parent, uint32_t axis, uint32_t side, uint64_t key) {
  const Cut made = cuts_of(parent)[axis];
  const uint32_t points = side == 1 ? made.upper_points : boxes_[parent].points - made.upper_points;
  boxes_.push_back({key, parent, condition_of(plane_of(axes_.size(), axis, made.depth), side), points});
  for (size_t other = 0; other < axes_.size(); ++other) {
    const Cut before = cuts_of(parent)[other];
    const auto depth = static_cast<uint8_t>(before.depth + (other == axis));
    cuts_.push_back({.depth = depth, .allowed = before.allowed && points > 1 && depth < max_depth});
  }
  return points > 1;
}

std::vector<uint32_t> Boxes::next_planes(BoxId box) {
  std::vector<uint32_t> planes(axes_.size(), presence_plane);
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const uint32_t depth = cuts_of(box)[axis].depth;
    if (depth < max_depth) planes[axis] = plane_of(axes_.size(), axis, depth);
  }
  return planes;
}

std::vector<uint64_t> Boxes::ask(const std::vector<Question>& questions) {
  const size_t longest_query_bytes =
      sizeof(Query) + (planes_per_tile(axes_.size()) + 3 * max_axes) * sizeof(uint32_t);
  std::vector<uint64_t> answers;
  Batch batch;
  for (const Question& question : questions) {
    const auto first_term = static_cast<uint32_t>(batch.terms.size());
    // The latest cuts come first: they are the least correlated, so a device can stop reading soonest.
    for (BoxId box = question.box; box != whole_cube; box = boxes_[box].parent)
      batch.terms.push_back(boxes_[box].condition);
    batch.terms.push_back(boxes_[whole_cube].condition);
    batch.queries.push_back({first_term, static_cast<uint32_t>(batch.terms.size() - first_term),
                             static_cast<uint32_t>(question.planes.size()), question.split,
                             static_cast<uint32_t>(batch.counts)});
    batch.terms.insert(batch.terms.end(), question.planes.begin(), question.planes.end());
    batch.counts += 2 * question.planes.size();
    if (&question != &questions.back() && batch.bytes() + longest_query_bytes <= max_batch_bytes) continue;
    const std::span counts = counter_.count(batch);
    answers.insert(answers.end(), counts.begin(), counts.end());
    batch = {};
  }
  return answers;
}

void Boxes::count_new() {
  const std::vector<uint64_t> answers = ask(open_);
  const uint64_t* answer = answers.data();
  for (const Question& question : open_) {
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      for (const BoxId half : question.sides) {
        if (half != no_box) cuts_of(half)[axis].upper_points = *answer;
        ++answer;
      }
    }
  }
  open_.clear();
  forbid_cuts_among_ties();
  for (; weighed_ < boxes_.size(); ++weighed_) weigh(weighed_);
}

// A box's points agree on an axis if each of its deeper bits is set in all of them or in none. That needs
// only sums, and is asked only where the axis has ties and the next bit does not tell the points apart.
void Boxes::forbid_cuts_among_ties() {
  std::vector<Question> questions;
  for (BoxId box = weighed_; box < boxes_.size(); ++box) {
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const Cut& cut = cuts_of(box)[axis];
      if (!cut.allowed || axes_[axis] != Values::some_tied) continue;
      if (cut.upper_points != 0 && cut.upper_points != boxes_[box].points) continue;
      questions.push_back({box, presence_plane});
      for (uint32_t depth = cut.depth; depth < max_depth; ++depth)
        questions.back().planes.push_back(plane_of(axes_.size(), axis, depth));
    }
  }
  const std::vector<uint64_t> answers = ask(questions);
  const uint64_t* answer = answers.data();
  for (const Question& question : questions) {
    const uint64_t* end = answer + 2 * question.planes.size();
    const auto divides = [&](uint64_t set) { return set != 0 && set != boxes_[question.box].points; };
    cuts_of(question.box)[axis_of(axes_.size(), question.planes[0])].allowed =
        std::any_of(answer, end, divides);
    answer = end;
  }
}

void Boxes::weigh(BoxId box) {
  const std::span cuts = cuts_of(box);
  const uint32_t points = boxes_[box].points;
  std::vector<Weight> summed(cuts.size());
  Weight sum;
  uint32_t halvings = 0;
  for (size_t axis = 0; axis < cuts.size(); ++axis) {
    const Cut& cut = cuts[axis];
    if (cut.allowed) sum = sum + Weight::of_log(cut_gain(points - cut.upper_points, cut.upper_points));
    summed[axis] = sum;
    halvings += cut.depth;
  }
  for (size_t axis = 0; axis < cuts.size(); ++axis) cuts[axis].summed_share = summed[axis].share_of(sum);
  boxes_[box].weight = sum;
  boxes_[box].fit = box_fit(points, halvings);
}

}  // namespace perfcast::workloads::bsp
