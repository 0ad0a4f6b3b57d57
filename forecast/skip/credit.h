// What the iterations that one visit left out would have taken. The pace is interpolated between the
// stretches that ran (the trapezoidal rule), and periodic work is counted apart.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "forecast/skip/periods.h"
#include "forecast/skip/permit.h"

namespace perfcast::forecast {

// Of each periodic test's work, by the test's name: the seconds that it has taken each time it was sampled.
using PeriodicCosts = std::map<std::string, std::vector<double>>;

struct PeriodicCredit {
  PeriodicTest test;
  double seconds = 0;  // of all its turns, those that ran too
};

struct VisitCredit {
  double seconds = 0;
  double deviation = 0;  // from the sampling
  double least = 0;      // at the quickest pace that was sampled
  double rest = 0;       // the part for what came after its last check
  double iterations = 0;
  double pace = 0;  // the mean, without periodic work
  double first_pace = 0;
  double last_pace = 0;
  bool has_spike = false;  // some iterations took far longer than those around them, and no test says why
  std::vector<PeriodicCredit> periodic;
  std::optional<double> scatter;  // of the logarithm of the pace, from one window to the next
  // As in models::CoursePhase, without the periodic work.
  std::vector<std::pair<double, double>> curve;
};

// The seconds between two moments of the visit's trace, with what was left out meanwhile.
using TrueSpan = std::function<double(double from, double to)>;

// Periodic work of a loop within, whose count runs on through its entries, as a global step does through
// epochs.
struct InnerWork {
  PeriodicTest test;
  double cost = 0;  // of one turn, in seconds
};

// `tests` are those to count apart. `costs` gains what this visit has sampled, and serves for what it has
// not.
VisitCredit credit_of(const trace::LoopVisit& visit, uint64_t iterations,
                      const std::vector<PeriodicTest>& tests, const TrueSpan& span, PeriodicCosts& costs,
                      const std::vector<InnerWork>& inner = {});

}  // namespace perfcast::forecast
