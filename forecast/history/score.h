// How forecasts have fared against the runs that followed them, and what the next one learns from that.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "forecast/progress/interval.h"

namespace perfcast::forecast {

struct Forecast {
  Interval given;  // only the median, for an "at least"
  Interval raw;    // before it was calibrated
  double confidence = 0;
  bool is_complete = false;
  // Forecasts that were made in one way err alike: "finished", "skipped", "projected" or "modelled". Empty
  // for a lower or an upper bound.
  std::string basis;
  bool is_busy = false;  // Its miss then says nothing of the next.
};

struct Score {
  std::string app;
  std::string machine;
  std::string run;
  double started = 0;  // seconds since 1970
  double seconds = 0;
  bool is_cut_short = false;
  Forecast forecast;

  // A run that was stopped within the interval might have ended anywhere.
  bool tells() const {
    return seconds > 0 && (!is_cut_short || (forecast.is_complete && seconds > forecast.given.high));
  }
  // Of the forecast, as a share of the run's time.
  double miss() const { return forecast.given.median / seconds - 1; }
  bool is_inside() const { return forecast.given.low <= seconds && seconds <= forecast.given.high; }
};

struct TrackRecord {
  size_t forecasts = 0;  // that were whole; the next three are of these
  double median_miss = 0;
  size_t inside = 0;
  size_t beyond_limit = 0;
  size_t lower_bounds = 0;
  size_t false_bounds = 0;  // the run was shorter
};

TrackRecord track_record(std::span<const Score> scores);

struct Calibrated {
  Interval time;
  size_t scores = 0;  // that it rests on
};

// Shifts and widens it by the misses of forecasts of the same basis. It never lowers the limit.
Calibrated calibrate(const Forecast& forecast, std::span<const Score> scores);

// How much successive runs of one job have differed.
struct Repeats {
  double deviation = 0;  // of the logarithm of their ratio
  size_t pairs = 0;
};

// From the sizes of those logarithms.
Repeats repeats_from(const std::vector<double>& steps);

}  // namespace perfcast::forecast
