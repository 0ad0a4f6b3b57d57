#include "cli/runs/checkpoint_alarm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "base/duration.h"
#include "cli/runs/eta_text.h"
#include "collector/job/job_signal.h"

namespace perfcast::cli {
namespace {

// Within the lead it looks so many times, as the job may yet fall behind or start a step that handles the
// signal. A try may start a step of Slurm's.
constexpr double looks_in_lead = 10;

std::string recipients_text(const std::vector<std::string>& programs) {
  std::map<std::string, int> counts;
  for (const std::string& program : programs) ++counts[program];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [program, count] : counts)
    parts.push_back(count == 1 ? program : fmt::format("{} processes of {}", count, program));
  return fmt::to_string(fmt::join(parts, " and "));
}

}  // namespace

void CheckpointAlarm::say_once(bool& has_said, const std::string& line) const {
  if (!std::exchange(has_said, true)) say_(line);
}

double CheckpointAlarm::look(const collector::RunningJob& job, collector::TimeLimits& limits,
                             const std::optional<forecast::Interval>& whole) {
  if (is_sent_) return INFINITY;
  limits.refresh({job});
  std::optional<collector::TimeLimit> limit = limits.of(job);
  const auto is_due = [&] {
    return limit && job.elapsed >= forecast::checkpoint_moment(checkpoint_, *limit);
  };
  if (is_due() && !forecast::will_surely_finish(whole, job.elapsed, *limit) && job.elapsed >= next_try_) {
    limits.refresh({job}, true);  // It may have been raised.
    limit = limits.of(job);
  }
  if (!limit) return INFINITY;
  const std::string signal = forecast::signal_text(checkpoint_.signal);
  const double moment = forecast::checkpoint_moment(checkpoint_, *limit);
  const double lead = limit->seconds - moment;
  if (forecast::is_lead_too_long(checkpoint_, *limit)) {
    say_once(has_told_lead_, fmt::format("warning: the lead of {} is not within {}, so it is {}", signal,
                                         limit_text(*limit), base::format_duration(lead)));
  }
  if (!is_due()) return moment - job.elapsed;
  if (forecast::will_surely_finish(whole, job.elapsed, *limit)) {
    say_once(has_told_sure_,
             fmt::format("no {} for now, as the job should end within {}", signal, limit_text(*limit)));
    return lead / looks_in_lead;
  }
  if (job.elapsed < next_try_) return next_try_ - job.elapsed;

  const collector::Delivery delivery = collector::signal_job(job, getppid(), checkpoint_.signal);
  is_sent_ = !delivery.recipients.empty();
  next_try_ = job.elapsed + lead / looks_in_lead;
  const std::string gap =
      delivery.gap.empty() ? "" : "; ranks on other nodes were not reached: " + delivery.gap;
  if (!is_sent_) {
    say_once(
        has_told_unhandled_,
        fmt::format("warning: {0} is not sent while no process of the job handles it; give the program a "
                    "handler, or the script a trap{1}",
                    signal, gap));
    return lead / looks_in_lead;
  }
  const std::string overrun = whole ? overrun_text(*whole, *limit) : "";
  say_(fmt::format("sent {} to {} with {} left, as the job {}{}", signal,
                   recipients_text(delivery.recipients),
                   base::format_duration(std::max(limit->seconds - job.elapsed, 0.0)),
                   overrun.empty() ? "is not sure to end within " + limit_text(*limit) : overrun, gap));
  return INFINITY;
}

}  // namespace perfcast::cli
