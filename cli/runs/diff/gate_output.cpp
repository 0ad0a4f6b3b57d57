#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/runs/diff/output.h"

namespace perfcast::cli {
namespace {

using collector::GateVerdict;
using collector::Judgement;

constexpr std::array gate_verdict_names = {"within", "inconclusive", "slower", "unmeasured"};

std::string change_text(double log_ratio) {
  return (log_ratio > 0 ? "+" : "") + percent_text(std::expm1(log_ratio));
}

const char* measure_text(const Judgement& judgement) {
  return judgement.gate.clock == collector::Clock::cpu ? "CPU time" : "wall time";
}

nlohmann::json json_of_sample(const collector::Sample& sample, collector::Clock clock) {
  nlohmann::json runs = nlohmann::json::array();
  for (const collector::TimedRun& timed : sample.runs) {
    const std::optional<double> seconds = timed.seconds_by(clock);
    runs.push_back({{"id", timed.run.id},
                    {"status", name_of(timed.run.status)},
                    {"seconds", seconds ? nlohmann::json(*seconds) : nlohmann::json()}});
  }
  return runs;
}

}  // namespace

void print_samples(const collector::Sides& sides, const Judgement& judgement) {
  if (!judgement.change) return;
  const auto side_text = [&](const collector::Sample& sample) {
    return fmt::format("{} ({})", fine_duration(median_seconds(sample, judgement.gate.clock)),
                       counted(sample.runs.size(), "run"));
  };
  const collector::Change& change = *judgement.change;
  fmt::print("{}: {} from {} to {}{}, {} (95%: {} to {})\n", printable(sides.after.typical.run.app),
             measure_text(judgement), side_text(sides.before), side_text(sides.after),
             sides.paired ? " in pairs" : "", change_text(change.log_ratio), change_text(change.low()),
             change_text(change.high()));
  if (sides.after.runs.size() + sides.before.runs.size() > 2)
    fmt::print("What follows is of the median runs, {:.8} and {:.8}.\n",
               printable(sides.before.typical.run.id), printable(sides.after.typical.run.id));
}

void print_judgement(const Judgement& judgement) {
  const std::optional<double>& limit = judgement.gate.limit;
  if (!judgement.change) {
    fmt::print("\n{}: {}\n", limit ? "FAILED" : "no change is given", printable(judgement.fault));
  } else if (limit) {
    const GateVerdict verdict = judgement.verdict;
    fmt::print("\n{}: {} changed by {}, {} the limit of {:.6g}%{}\n",
               judgement.passes() ? "passed" : "FAILED", measure_text(judgement),
               change_text(judgement.change->log_ratio), verdict == GateVerdict::within ? "within" : "beyond",
               *limit * 100,
               verdict == GateVerdict::slower   ? " and the noise"
               : verdict == GateVerdict::within ? ""
                                                : " but not beyond the noise");
  }
  if (!judgement.advice.empty()) fmt::print("  {}\n", judgement.advice);
}

nlohmann::json json_of_judgement(const collector::Sides& sides, const Judgement& judgement) {
  const auto& [limit, clock] = judgement.gate;
  nlohmann::json all = {{"measure", collector::clock_names[static_cast<size_t>(clock)]},
                        {"paired", sides.paired},
                        {"before", json_of_sample(sides.before, clock)},
                        {"after", json_of_sample(sides.after, clock)}};
  for (const char* field : {"limit", "passed", "verdict", "change", "low", "high", "reason"})
    all[field] = nullptr;
  if (limit) {
    all.update({{"limit", *limit},
                {"passed", judgement.passes()},
                {"verdict", gate_verdict_names[static_cast<size_t>(judgement.verdict)]}});
  }
  if (const auto& change = judgement.change) {
    all.update({{"change", std::expm1(change->log_ratio)},
                {"low", std::expm1(change->low())},
                {"high", std::expm1(change->high())}});
  } else {
    all["reason"] = judgement.fault;
  }
  return all;
}

}  // namespace perfcast::cli
