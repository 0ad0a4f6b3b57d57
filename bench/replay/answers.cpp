#include "bench/replay/answers.h"

#include <algorithm>

#include "forecast/probe/stop_rule.h"

namespace perfcast::bench {
namespace {

forecast::Estimate estimate_at(const Recording& recording, double moment, Help help) {
  forecast::JobSoFar job{recording.seen_at(moment), recording.run.params, moment};
  if (job.params.contains("steps") && help != Help::model)
    job.steps.total = std::stod(job.params.at("steps"));
  return estimate(job, help == Help::model ? &*recording.model : nullptr, forecast::usual_confidence,
                  help == Help::earlier_run ? &*recording.earlier : nullptr);
}

Answer answer_of(const forecast::Estimate& estimate, double moment) {
  return {moment, estimate.time, estimate.time ? describe_basis(estimate) : estimate.projected.reason};
}

}  // namespace

Answer eta_at(const Recording& recording, double moment, Help help) {
  return answer_of(estimate_at(recording, moment, help), moment);
}

Answer by_recent_pace(const Recording& recording, double moment) {
  const std::optional<forecast::Projection> own =
      estimate_at(recording, moment, Help::none).projected.projection;
  if (!own) return {moment};
  const collector::Timeline timeline = recording.seen_at(moment);
  for (const trace::Trace& process : timeline.traces) {
    const auto phase =
        forecast::read_phase(trace::TraceView(process), own->follows.feature, last_snapshot(process));
    if (!phase || phase->history.clock.size() < 2) continue;
    const std::vector<forecast::PaceMark>& clock = phase->history.clock;
    const auto half_way =
        std::ranges::upper_bound(clock, clock.back().iteration / 2, {}, &forecast::PaceMark::iteration);
    const forecast::PaceMark& from = half_way == clock.begin() ? *half_way : *std::prev(half_way);
    const double pace = (clock.back().total - from.total) / (clock.back().iteration - from.iteration);
    const double seen = process.started - timeline.launched + clock.back().total;
    return {moment,
            forecast::exactly(std::max(seen + pace * (own->iterations - clock.back().iteration), moment))};
  }
  return {moment, forecast::exactly(own->end.median)};
}

Answer probe_of(const Recording& recording, Help help) {
  forecast::StopRule rule(std::nullopt);
  // It looks about as often as a probe does.
  double now = 0.02;
  while (now < *recording.run.seconds) {
    const forecast::Estimate estimate = estimate_at(recording, now, help);
    if (rule.is_over(estimate, now)) return answer_of(estimate, now);
    now += std::clamp(0.04 * now, 0.02, 0.25);
  }
  return {*recording.run.seconds, std::nullopt, "it ends in the probe"};
}

}  // namespace perfcast::bench
