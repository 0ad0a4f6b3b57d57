#include "scheduler/feed/accounting.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/local_time.h"
#include "base/process.h"
#include "scheduler/logs/job_log.h"
#include "slurm/commands.h"

namespace perfcast::scheduler {
namespace {

// A longer query may exhaust slurmdbd's memory, or exceed a site's MaxQueryTimeRange.
constexpr Seconds longest_query = 7 * day;
constexpr Seconds shortest_query = 12 * hour;

std::string sacct_moment(Seconds moment) { return fmt::format("{:%FT%T}", base::local_time(moment)); }

std::string ask_sacct(const std::string& cluster, Seconds from, Seconds until) {
  // That variable leads the other commands to another cluster, and sacct does not read it.
  const bool is_remote = !base::variable_text("SLURM_CLUSTERS").empty();
  return slurm::call_slurm_again(
      slurm::on_clusters({"sacct", "--allusers", "--allocations", "--parsable2", "--noconvert",
                          "--starttime=" + sacct_moment(from), "--endtime=" + sacct_moment(until),
                          fmt::format("--format={}", sacct_columns)},
                         is_remote ? cluster : ""));
}

}  // namespace

std::string read_accounting(const std::string& cluster, Seconds from, Seconds until, const base::Warn& warn) {
  std::string log;
  // The latest come first, as they matter most.
  for (Seconds span = longest_query; until > from;) {
    const Seconds start = std::max(from, until - span);
    try {
      log += ask_sacct(cluster, start, until);
      until = start;
    } catch (const base::Error& fault) {
      const std::string said = fault.what();
      span /= 2;
      const bool is_too_long =
          said.find("Too wide") != std::string::npos || said.find("too large") != std::string::npos;
      if (is_too_long && span >= shortest_query) continue;
      if (log.empty()) throw;
      warn(fmt::format("{}; the model lacks the jobs before {}", said, sacct_moment(until)));
      break;
    }
  }
  return log;
}

}  // namespace perfcast::scheduler
