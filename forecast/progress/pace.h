// From the times of a loop's iterations so far to the seconds that the rest will take.
#pragma once

#include <optional>
#include <vector>

#include "forecast/progress/interval.h"

namespace perfcast::forecast {

// A running total, when so many iterations were done.
struct PaceMark {
  double iteration = 0;
  double total = 0;
  double blur = 0;  // how far `iteration` may be off
};

struct PaceHistory {
  std::vector<PaceMark> clock;  // seconds; at least two, of rising iterations
  // The iterations of all loops within. Unlike time they have no noise, so they show a drift at once.
  std::vector<PaceMark> work;
  bool has_unlike_items = false;  // It may count anything, such as the pixels of an image.
};

struct PaceOutlook {
  Interval seconds;  // after the clock's last mark
  double pace = 0;   // the seconds that an iteration takes there
  bool drifts = false;
};

// The pace is that of the last seven eighths of the iterations, with the last half counting twice.
inline constexpr double pace_window_ratio = 8;
// Stands in for the scatter of a pace, of its logarithm, where too little has run to show it.
inline constexpr double unmeasured_deviation = 0.1;

// The seconds of one iteration, if they do not drift.
double recent_pace(const std::vector<PaceMark>& clock);

// Where the pace has moved one way through each of the last doublings of the iterations, as a solver's does
// while its flow settles: the factor by which that trend, as a power law, would change the time that is left.
std::optional<double> transient_factor(const std::vector<PaceMark>& clock, double iterations);

// `iterations` are those of the whole loop, and more than the clock's last mark has.
PaceOutlook follow_pace(const PaceHistory& history, double iterations, double confidence);

}  // namespace perfcast::forecast
