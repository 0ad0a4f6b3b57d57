// Every box that some particle has reached, with its count and the weights of its cuts. Particles share most
// boxes, and reach one box by cuts in different orders; each is counted once.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "workloads/bsp_density/counter.h"
#include "workloads/bsp_density/points.h"
#include "workloads/bsp_density/weight.h"

namespace perfcast::workloads::bsp {

using BoxId = uint32_t;
constexpr BoxId whole_cube = 0;

struct Box {
  uint64_t key = 0;  // the sum of its conditions' hashes, which their order does not change
  BoxId parent = whole_cube;
  uint32_t condition = 0;  // the one that it adds to its parent's
  uint32_t points = 0;
  double fit = 0;  // box_fit
  Weight weight;   // of all its cuts
};

class Boxes {
 public:
  // Collective: counts the whole cube. `points` is their number on all ranks, which the counter has loaded.
  Boxes(RegionCounter& counter, uint32_t points, std::span<const Values> axes);

  size_t size() const { return boxes_.size(); }
  const Box& operator[](BoxId box) const { return boxes_[box]; }

  // An axis by the weights of the cuts, for `uniform` from 0 to below 1. The box's weight must not be zero.
  uint32_t draw_axis(BoxId box, double uniform) const;
  // The lower and the upper half. New ones have no weight until count_new().
  std::array<BoxId, 2> halves(BoxId box, uint32_t axis);
  // The same, or whole_cube twice if nobody has asked for them yet.
  std::array<BoxId, 2> known_halves(BoxId box, uint32_t axis) const {
    return cuts_[box * axes_.size() + axis].halves;
  }
  // Collective.
  void count_new();

 private:
  struct Cut {
    uint32_t upper_points = 0;
    float summed_share = 0;         // of the box's weight, up to and with this axis
    std::array<BoxId, 2> halves{};  // whole_cube until it is drawn
    uint8_t depth = 0;
    bool allowed = false;
  };
  // One query: what it counts, and the new boxes on its two sides, if they are wanted.
  struct Question {
    BoxId box;
    uint32_t split;
    std::vector<uint32_t> planes;
    std::array<BoxId, 2> sides;
  };
  static constexpr BoxId no_box = ~BoxId{0};

  std::span<Cut> cuts_of(BoxId box) { return {&cuts_[box * axes_.size()], axes_.size()}; }
  bool add_half(BoxId parent, uint32_t axis, uint32_t side, uint64_t key);
  std::vector<uint32_t> next_planes(BoxId box);
  // The counts of all questions, one after another.
  std::vector<uint64_t> ask(const std::vector<Question>& questions);
  void forbid_cuts_among_ties();
  void weigh(BoxId box);

  RegionCounter& counter_;
  std::vector<Values> axes_;
  LargeArray<Box> boxes_;
  LargeArray<Cut> cuts_;  // of each box, for each axis
  std::unordered_map<uint64_t, BoxId> by_key_;
  std::vector<Question> open_;
  BoxId weighed_ = 0;  // the boxes before it are complete
};

}  // namespace perfcast::workloads::bsp
