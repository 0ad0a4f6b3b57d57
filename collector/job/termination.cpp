#include "collector/job/termination.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/exit_status.h"
#include "base/held_signals.h"
#include "base/words.h"
#include "collector/job/job_signal.h"
#include "collector/job/slurm_warning.h"
#include "slurm/commands.h"

namespace perfcast::collector {
namespace {

// Slurm signals a job's processes one by one, and its steps before its script.
constexpr double slurm_signal_delay_seconds = 0.2;

// An srun with an allocation of its own gets no signal, and exits as its tasks do.
bool was_ended_by_slurm(const std::string& job) {
  try {
    for (const auto& row : slurm::list_slurm_jobs({"State", "Reason"}, {"--jobs=" + job})) {
      if (base::is_among(row[0], {"TIMEOUT", "CANCELLED", "PREEMPTED", "DEADLINE"}) || row[1] == "TimeLimit")
        return true;
    }
  } catch (const base::Error&) {
    return false;  // The exit status is then all that is known.
  }
  return false;
}

}  // namespace

void note_termination(Ending& ending, const base::Command& command, const std::filesystem::path& folder) {
  if (base::take_signal(base::signal_set({SIGTERM}),
                        std::getenv("SLURM_JOB_ID") ? slurm_signal_delay_seconds : 0) != 0)
    ending.interruption = SIGTERM;
  if (ending.status == base::Status::killed || ending.status == base::Status::timeout) return;
  if (may_have_been_warned(folder)) note_signalled(folder);
  const int status = ending.exit_status;
  const std::string allocation = steps_in(folder).slurm_job;
  if (status == base::timeout_status &&
      std::filesystem::path(command.words.front()).filename() == "timeout") {
    ending.status = base::Status::timeout;
  } else if (ending.interruption != 0 || was_signalled(folder) || status == base::timeout_status ||
             (status == ETIMEDOUT && std::ranges::count(command.words, "--timeout") > 0) ||  // mpirun's
             status == base::signal_status_base + SIGTERM || status == base::signal_status_base + SIGKILL ||
             (!allocation.empty() && was_ended_by_slurm(allocation))) {
    ending.status = base::Status::killed;
  }
}

}  // namespace perfcast::collector
