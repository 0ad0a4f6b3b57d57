#include "collector/gate/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "instrument/trace/system_features.h"

namespace perfcast::collector {
namespace {

bool has_failed(const ProfiledRun& side) { return side.run.status != base::Status::ok; }

// By the notes that read_profile() leaves for one that is damaged, missing or cut.
bool lacks_traces(const Profile& profile) {
  return std::ranges::any_of(profile.notes, [](const std::string& note) {
    return note.starts_with("the trace ") || note.find("ranks left a trace") != std::string::npos ||
           note.ends_with("or a killed process)");
  });
}

const char* how_it_ended(base::Status status) {
  return status == base::Status::timeout  ? "timed out"
         : status == base::Status::killed ? "was killed"
                                          : "failed";
}

}  // namespace

std::optional<double> TimedRun::seconds_by(Clock clock) const {
  const std::optional<double>& seconds = clock == Clock::cpu ? cpu_seconds : run.seconds;
  return seconds > 0.0 ? seconds : std::nullopt;
}

TimedRun timed(const ProfiledRun& profiled) {
  const Feature* cpu = find_feature(profiled.profile, trace::cpu_seconds);
  // Ranks tell their own CPU time, so a trace that is lost or cut would make the job look fast.
  const bool is_whole = profiled.profile.ranks <= 1 || !lacks_traces(profiled.profile);
  return {profiled.run, cpu && is_whole ? std::optional(cpu->sum) : std::nullopt};
}

Sample sample_of(const std::vector<ProfiledRun>& runs) {
  Sample sample;
  std::vector<const ProfiledRun*> by_time;
  for (const ProfiledRun& run : runs) {
    sample.runs.push_back(timed(run));
    by_time.push_back(&run);
  }
  std::ranges::stable_sort(by_time, {}, [](const ProfiledRun* side) { return side->run.seconds; });
  const auto failure = std::ranges::find_if(runs, has_failed);
  sample.typical = failure != runs.end() ? *failure : *by_time[by_time.size() / 2];
  return sample;
}

std::string fault_in(const Sample& sample, Clock clock) {
  for (const TimedRun& each : sample.runs) {
    const base::Run& run = each.run;
    if (run.status != base::Status::ok)
      return fmt::format("run {:.8} of {} {}", run.id, run.app, how_it_ended(run.status));
    if (!each.seconds_by(clock))
      return fmt::format("run {:.8} of {} has no {}", run.id, run.app,
                         clock == Clock::cpu ? "CPU time for the whole job" : "time");
  }
  return "";
}

std::vector<double> log_times(const Sample& sample, Clock clock) {
  std::vector<double> logs;
  logs.reserve(sample.runs.size());
  for (const TimedRun& each : sample.runs) logs.push_back(std::log(each.seconds_by(clock).value()));
  return logs;
}

double median_seconds(const Sample& sample, Clock clock) {
  return std::exp(base::median(log_times(sample, clock)));
}

Noise noise_of(const Sides& sides, Clock clock) {
  std::vector<base::Run> runs;
  runs.reserve(sides.history.size());
  for (const TimedRun& each : sides.history) runs.emplace_back(each.run).seconds = each.seconds_by(clock);
  return estimate_noise(sides.before.typical.run, sides.after.typical.run, runs);
}

}  // namespace perfcast::collector
