#include "collector/gate/gate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace perfcast::collector {
namespace {

// A few wild runs, or a history in which slow and fast builds take turns, would excuse any slowdown. So twice
// the time is never put down to noise, unless starting a process may account for it.
constexpr double largest_noise = std::numbers::ln2;
// Even counts, so that each side goes first equally often. Six leave three degrees of freedom once trimmed.
constexpr size_t fewest_gate_pairs = 6;
constexpr size_t most_gate_pairs = 60;
// Without a limit, pairs go on until the change is known about this well.
constexpr double wanted_margin = 0.03;

bool is_beyond_noise(const Sides& sides, Clock clock, const Change& change) {
  if (change.low() > 0) return true;
  const double added = median_seconds(sides.before, clock) * std::expm1(change.log_ratio);
  return change.log_ratio > largest_noise && added > launch_jitter_seconds;
}

bool has_only_waited(const Sides& sides, double limit) {
  return !sides.paired && fault_in(sides.before, Clock::cpu).empty() &&
         fault_in(sides.after, Clock::cpu).empty() &&
         estimate_change(sides, Clock::cpu).log_ratio <= std::log1p(limit);
}

}  // namespace

Judgement judge(const Sides& sides, const Gate& gate) {
  Judgement judgement{.gate = gate, .fault = fault_in(sides.after, gate.clock)};
  if (judgement.fault.empty()) judgement.fault = fault_in(sides.before, gate.clock);
  if (!judgement.fault.empty()) return judgement;
  const Change change = judgement.change.emplace(estimate_change(sides, gate.clock));
  // Rounding must not put a change of exactly the limit beyond it.
  constexpr double rounding = 1e-12;
  if (!gate.limit || change.log_ratio <= std::log1p(*gate.limit) + rounding) {
    judgement.verdict = GateVerdict::within;
  } else if (!is_beyond_noise(sides, gate.clock, change)) {
    judgement.verdict = GateVerdict::inconclusive;
    judgement.advice = "more runs would tell: raise --repeats or --budget";
  } else {
    judgement.verdict = GateVerdict::slower;
    if (gate.clock == Clock::wall && has_only_waited(sides, *gate.limit))
      judgement.advice =
          "its CPU time is within the limit, so it waited longer; --against cancels other load";
  }
  return judgement;
}

bool needs_another_pair(const Sides& sides, const Gate& gate) {
  const size_t pairs = sides.after.runs.size();
  const std::optional<Change> change = judge(sides, gate).change;
  if (!change || pairs >= most_gate_pairs) return false;
  if (pairs < fewest_gate_pairs || pairs % 2 == 1) return true;
  if (!gate.limit) return change->margin > wanted_margin;
  return std::abs(change->log_ratio - std::log1p(*gate.limit)) <= change->margin;
}

}  // namespace perfcast::collector
