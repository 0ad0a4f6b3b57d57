// Draws allowed points from a space that is too large to list.
#pragma once

#include "study/space/point.h"

namespace perfcast::study {

inline double uniform(Random& random) { return std::uniform_real_distribution<>()(random); }

// It chooses a branch, and then one value after another such that no rule is broken yet. At a dead end it
// takes back the values of the rule in the way. Drawing whole points until one is allowed would favour the
// branch with the fewest rules, and never find a real number that must be 0.
class Sampler {
 public:
  Sampler(const std::vector<Parameter>& parameters, const std::vector<Rule>& rules,
          const std::vector<size_t>& switches, Random& random)
      : parameters_(parameters), rules_(rules), switches_(switches), random_(random) {}

  // Nothing if this try found no point.
  std::optional<Point> draw();
  // With new values for the parameters of broken rules, but for the one that is held.
  std::optional<Point> mended(Point point, size_t held);

 private:
  std::optional<Point> plain_draw();
  std::vector<size_t> all_but(const std::vector<size_t>& held) const;
  bool complete(Point& point, std::vector<size_t> free, bool in_order, int most_dead_ends);
  const Rule* choose(Point& point, size_t index);
  std::vector<double> special_values(const Point& point, size_t index);
  void take_back(Point& point, size_t index, const std::vector<size_t>& free) const;

  const std::vector<Parameter>& parameters_;
  const std::vector<Rule>& rules_;
  const std::vector<size_t>& switches_;
  Random& random_;
  std::map<Point, size_t> failures_;  // in a row, by the switches' values
};

}  // namespace perfcast::study
