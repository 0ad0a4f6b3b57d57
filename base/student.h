// Student's t, and the mean and scatter from which it is made.
#pragma once

#include <cstddef>
#include <span>

namespace perfcast::base {

// The margin within which Student's t stays with that chance, on both sides. `freedom` is at least 1.
double student_margin(double chance, size_t freedom);

double mean_of(std::span<const double> values);
// The sum of squared distances from the mean.
double scatter_of(std::span<const double> values);

}  // namespace perfcast::base
