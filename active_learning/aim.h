// Where a model should be accurate.
#pragma once

#include <map>
#include <string>

#include "study/space/space.h"

namespace perfcast::active_learning {

// The share of a space that counts as its fast part.
inline constexpr double fast_share = 0.05;

struct Aim {
  enum class Part { whole, fast, larger };

  Part part = Part::whole;
  std::map<size_t, double> sizes;  // for `larger`: the values wanted, by the parameter's place

  // The point with those values, which the space need not allow.
  study::Point enlarged(study::Point point) const;
};

// From "n=4096,steps=100". Throws BadInput.
Aim aim_at_sizes(const std::string& text, const study::Space& space);

}  // namespace perfcast::active_learning
