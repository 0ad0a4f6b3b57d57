// The few distributions and summaries that the tuner needs.
#pragma once

#include <cstddef>
#include <span>

namespace perfcast::tuner {

// The margin within which Student's t stays with that chance, on both sides. `freedom` is at least 1.
double student_margin(double chance, size_t freedom);

double mean_of(std::span<const double> values);
// The sum of squared distances from the mean.
double scatter_of(std::span<const double> values);

// Spearman's; 0 where either side is constant.
double rank_correlation(std::span<const double> first, std::span<const double> second);

}  // namespace perfcast::tuner
