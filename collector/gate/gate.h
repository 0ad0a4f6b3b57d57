// The gate for CI: whether a job has become slower than a limit allows, and than noise explains.
#pragma once

#include <optional>
#include <string>

#include "collector/gate/change.h"

namespace perfcast::collector {

struct Gate {
  std::optional<double> limit;  // 0.1 for 10% slower; without one, the change is only measured
  Clock clock = Clock::wall;
};

// Inconclusive is beyond the limit but not the noise.
enum class GateVerdict { within, inconclusive, slower, unmeasured };

struct Judgement {
  Gate gate;
  GateVerdict verdict = GateVerdict::unmeasured;
  std::optional<Change> change;
  std::string fault;  // why there is no change
  std::string advice;

  bool passes() const { return verdict == GateVerdict::within || verdict == GateVerdict::inconclusive; }
};

Judgement judge(const Sides& sides, const Gate& gate);

// For a comparison in pairs whose count the user has left open.
bool needs_another_pair(const Sides& sides, const Gate& gate);

}  // namespace perfcast::collector
