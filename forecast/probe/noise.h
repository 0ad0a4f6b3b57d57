// How much the real run may differ from its probe, for no reason but the machine.
#pragma once

#include <optional>

#include "collector/probe/contention.h"
#include "forecast/history/score.h"

namespace perfcast::forecast {

struct KnownNoise {
  Repeats own;     // of this program
  Repeats others;  // of the machine's other programs
  collector::Contention contention;
};

// Of the logarithm of the ratio of two executions' times. `scatter` is that of the pace from one of the
// probe's windows to the next, where it had enough of them.
double rerun_deviation(const KnownNoise& known, std::optional<double> scatter);

// The limit allows for a deviation that few repeats have measured.
Interval with_noise(const Interval& time, double deviation, const KnownNoise& known, double confidence);

}  // namespace perfcast::forecast
