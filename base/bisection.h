// Finding where a condition starts to hold.
#pragma once

namespace perfcast::base {

// The least value between the two at which it holds, to 2^-halvings of their distance. It must hold from
// there on; the answer is `high` if it never does.
double bisect(double low, double high, const auto& holds, int halvings = 60) {
  for (int halving = 0; halving < halvings; ++halving) {
    const double middle = (low + high) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace perfcast::base
