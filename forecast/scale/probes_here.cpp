// A scan's probes on this machine, which may have fewer cores than the job has ranks.
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>

#include "base/amount.h"
#include "base/process.h"
#include "base/statistics.h"
#include "base/stop_signals.h"
#include "forecast/scale/probes.h"

namespace perfcast::forecast {
namespace {

// A look goes through all of the machine's processes, so it comes no more often than this.
constexpr double crowd_look_seconds = 0.2;

size_t usable_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return static_cast<size_t>(CPU_COUNT(&allowed));
}

// Of the job: those that have a core, or wait for one.
double ready_threads() {
  double ready = 0;
  for (const base::Process& process : base::descendants(getpid())) {
    std::error_code gone;
    for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process.id), gone), end;
         thread != end; thread.increment(gone)) {
      std::string line;
      std::getline(std::ifstream(thread->path() / "stat"), line);
      if (const size_t name_end = line.rfind(')'); name_end != std::string::npos)
        ready += static_cast<double>(line.compare(name_end, 3, ") R") == 0);
    }
  }
  return ready;
}

// The count alone does not tell: ranks may be on other hosts, or mostly wait.
class Crowd {
 public:
  void look(double seconds) {
    if (seconds < next_) return;
    next_ = seconds + crowd_look_seconds;
    ready_.push_back(ready_threads());
  }

  // While they start, all ranks want a core, so only the later looks count.
  bool exceeds(size_t cores) const {
    const std::vector later(ready_.begin() + std::ssize(ready_) / 2, ready_.end());
    return !later.empty() && base::median(later) > static_cast<double>(cores);
  }

 private:
  double next_ = 0;
  std::vector<double> ready_;
};

}  // namespace

std::vector<ScannedCount> probe_here(const ScanOptions& options,
                                     const std::function<Probed(const ProbeOptions&)>& probe) {
  const size_t cores = usable_cores();
  std::vector<ScannedCount> counts;
  bool has_failed = false;
  for (const size_t ranks : options.ranks) {
    ScannedCount& count = counts.emplace_back(ScannedCount{ranks, ranks * options.cores_per_rank});
    Crowd crowd;
    ProbeOptions one = options.probe;
    one.command = with_ranks(one.command, ranks);
    one.tell = [&](double seconds, const std::string&) {
      count.probe_seconds = seconds;
      if (count.cores > cores) crowd.look(seconds);
    };
    options.starting(ranks, "");
    try {
      take_probed(probe(one), count);
    } catch (const base::Interrupted&) {
      throw;
    } catch (const base::BadInput&) {
      throw;
    } catch (const base::Error& failure) {
      count.notes = {failure.what()};
      if (!failure.fix().empty()) count.notes.push_back(failure.fix());
      if (const auto* job = dynamic_cast<const JobFailed*>(&failure); job && !std::exchange(has_failed, true))
        options.failed(job->output);
      continue;
    }
    count.is_crowded = crowd.exceeds(cores);
    if (count.is_crowded)
      count.notes.push_back(fmt::format("its ranks had to share {}; to probe on a cluster, add --sbatch",
                                        base::counted(cores, "core")));
  }
  return counts;
}

}  // namespace perfcast::forecast
