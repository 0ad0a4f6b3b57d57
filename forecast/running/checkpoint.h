// When to tell a job to save its state: shortly before its limit, unless it will surely have finished.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/job/time_limit.h"
#include "forecast/progress/interval.h"

namespace perfcast::forecast {

struct Checkpoint {
  int signal = 0;
  std::optional<double> lead_seconds;
};

// "USR1", "sigterm@90" or "12@10m". A bare lead is in seconds, as for sbatch --signal. Throws BadInput.
Checkpoint parse_checkpoint(std::string_view text);

std::string signal_text(int signal);  // "SIGUSR1"

// Whether the lead that was asked for leaves the job no time to run. It then gets the usual one.
bool is_lead_too_long(const Checkpoint& checkpoint, const collector::TimeLimit& limit);

// In the run's time.
double checkpoint_moment(const Checkpoint& checkpoint, const collector::TimeLimit& limit);

// The lead that a job gets whose limit leaves it that long to work.
double lead_after(const Checkpoint& checkpoint, double work_seconds);

// `whole` is the time of the whole job, where that is known.
bool will_surely_finish(const std::optional<Interval>& whole, double elapsed,
                        const collector::TimeLimit& limit);

}  // namespace perfcast::forecast
