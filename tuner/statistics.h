// The few distributions and summaries that the tuner needs.
#pragma once

#include <span>

#include "base/student.h"

namespace perfcast::tuner {

using base::mean_of;
using base::scatter_of;
using base::student_margin;

// Spearman's; 0 where either side is constant.
double rank_correlation(std::span<const double> first, std::span<const double> second);

}  // namespace perfcast::tuner
