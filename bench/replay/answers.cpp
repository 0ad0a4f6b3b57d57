#include "bench/replay/answers.h"

#include <algorithm>

#include "forecast/probe/stop_rule.h"

namespace perfcast::bench {
namespace {

forecast::Estimate estimate_at(const Recording& recording, double moment, bool with_model) {
  forecast::JobSoFar job{recording.seen_at(moment), recording.run.params, moment};
  if (job.params.contains("steps") && !with_model) job.steps.total = std::stod(job.params.at("steps"));
  return estimate(job, with_model ? &*recording.model : nullptr, forecast::usual_confidence);
}

Answer answer_of(const forecast::Estimate& estimate, double moment) {
  return {moment, estimate.time, estimate.time ? describe_basis(estimate) : estimate.projected.reason};
}

}  // namespace

Answer eta_at(const Recording& recording, double moment, bool with_model) {
  return answer_of(estimate_at(recording, moment, with_model), moment);
}

Answer probe_of(const Recording& recording, bool with_model) {
  forecast::StopRule rule(std::nullopt);
  // It looks about as often as a probe does.
  double now = 0.02;
  while (now < *recording.run.seconds) {
    const forecast::Estimate estimate = estimate_at(recording, now, with_model);
    if (rule.is_over(estimate, now)) return answer_of(estimate, now);
    now += std::clamp(0.04 * now, 0.02, 0.25);
  }
  return {*recording.run.seconds, std::nullopt, "it ends in the probe"};
}

}  // namespace perfcast::bench
