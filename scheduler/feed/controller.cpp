#include "scheduler/feed/controller.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.h"
#include "scheduler/feed/queue.h"
#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::scheduler {
namespace {

constexpr std::pair first_version_with_soft_limits{23, 11};
constexpr const char* soft_limit_flag = "time_min_as_soft_limit";

bool lists(const std::string& list, const std::string& item) {
  return std::ranges::count(base::split(base::in_lower_case(list), ','), item) > 0;
}

std::optional<base::Error> refusal_by(slurm::Configuration& settings) {
  const std::string& version = settings["SLURM_VERSION"];
  std::pair release{0, 0};
  char dot = 0;
  std::istringstream(version) >> release.first >> dot >> release.second;
  if (release < first_version_with_soft_limits) {
    return base::Error(fmt::format("the controller runs Slurm {}, which may kill a job at its TimeMin",
                                   version.empty() ? "of an unknown version" : version),
                       fmt::format("--apply needs Slurm 23.11 or later, with {}", soft_limit_flag));
  }
  if (!lists(settings["SchedulerParameters"], soft_limit_flag)) {
    return base::Error(
        fmt::format("SchedulerParameters lacks {}, so Slurm may kill a job at its TimeMin", soft_limit_flag),
        "add it in slurm.conf, then: scontrol reconfigure");
  }
  if (settings["SchedulerType"] != "sched/backfill")
    return base::Error("the controller does not backfill", "set SchedulerType=sched/backfill in slurm.conf");
  const bool sees_all = geteuid() == 0 || settings["SlurmUser"].ends_with(fmt::format("({})", geteuid()));
  if (!sees_all && (lists(settings["PrivateData"], "reservations") || lists(settings["PrivateData"], "jobs")))
    return base::Error("PrivateData may hide jobs or reservations from this user",
                       "run the feed as SlurmUser");
  return std::nullopt;
}

// The nodes of one that is under way are out of every job's reach already, but it may come again.
std::optional<Seconds> next_start(const std::string& reservation, Seconds now) {
  const std::optional<Seconds> start = slurm::parse_moment(slurm::field_of(reservation, "StartTime"));
  if (!start) throw base::Error("cannot tell when a reservation starts: " + reservation);
  if (*start > now) return start;
  const std::string flags = slurm::field_of(reservation, "Flags");
  if (lists(flags, "hourly")) return *start + hour;
  if (lists(flags, "daily") || lists(flags, "weekday") || lists(flags, "weekend")) return *start + day;
  if (lists(flags, "weekly")) return *start + 7 * day;
  return std::nullopt;
}

// All of them for an empty list, as of a reservation of licences.
std::vector<std::string> partitions_with(const std::string& nodes) {
  std::vector<std::string> words = {"sinfo", "--noheader", "--all", "--local", "--format=%R %D"};
  if (!nodes.empty()) words.push_back("--nodes=" + nodes);
  std::istringstream lines(slurm::call_slurm(words));
  std::vector<std::string> names;
  for (std::string name, count; lines >> name >> count;) {
    if (count != "0") names.push_back(name);
  }
  return names;
}

}  // namespace

Controller parse_controller(const std::string& configuration) {
  slurm::Configuration settings = slurm::parse_configuration(configuration);
  return {settings["ClusterName"], settings["SLURM_VERSION"], settings.contains("TaskProlog"),
          refusal_by(settings)};
}

Controller read_controller() { return parse_controller(slurm::call_slurm({"scontrol", "show", "config"})); }

std::map<std::string, Partition> read_partitions(Seconds now) {
  std::map<std::string, Partition> partitions;
  std::istringstream limits(slurm::call_slurm({"sinfo", "--noheader", "--all", "--local", "--format=%R %l"}));
  for (std::string name, limit; limits >> name >> limit;)
    partitions[name].max_time = limit == "infinite" ? no_limit : slurm::parse_limit(limit).value_or(0);

  for (const std::string& line :
       base::split(slurm::call_slurm({"scontrol", "--oneliner", "show", "reservation"}), '\n')) {
    const auto start = line.starts_with("ReservationName=") ? next_start(line, now) : std::nullopt;
    if (!start) continue;
    for (const std::string& name : partitions_with(slurm::field_of(line, "Nodes"))) {
      std::optional<Seconds>& next = partitions[name].next_reservation;
      next = std::min(next.value_or(*start), *start);
    }
  }
  return partitions;
}

}  // namespace perfcast::scheduler
