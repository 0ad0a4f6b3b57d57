#include "collector/probe/contention.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/process.h"

namespace perfcast::collector {
namespace {

// A login node may have thousands of processes to go through.
constexpr double shortest_look_seconds = 0.25;
constexpr double look_share = 0.1;
// The kernel counts a core's time in ticks, and starting a job keeps it busy too.
constexpr double least_watched_seconds = 1;

struct CoreTimes {
  double busy = 0;
  double stolen = 0;
};

// Of the cores that the job may use.
CoreTimes read_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  CoreTimes times;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    size_t core = 0;
    std::array<double, 8> ticks{};
    if (line[3] == ' ' || !(fields >> core) || !CPU_ISSET(core, &allowed)) continue;
    for (double& count : ticks) fields >> count;
    const auto [user, nice, system, idle, io_wait, interrupts, soft_interrupts, steal] = ticks;
    times.busy += tick * (user + nice + system);
    times.stolen += tick * steal;
  }
  return times;
}

}  // namespace

// Two ranks on two cores ran three times slower beside one busy process, which takes a third of their time.
double Contention::idle_ratio() const {
  return is_busy() ? std::pow(1 - lost_share, is_parallel ? 3 : 1) : 1;
}

// Since the last look.
ContentionMeter::ThreadTimes ContentionMeter::read_threads() {
  ThreadTimes sum;
  std::map<pid_t, ThreadTimes> earlier = std::exchange(threads_, {});
  for (const base::Process& process : base::descendants(getpid())) {
    std::error_code gone;
    for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(process.id) + "/task", gone),
         end;
         thread != end; thread.increment(gone)) {
      const pid_t id = std::stoi(thread->path().filename());
      ThreadTimes& now = threads_[id] = earlier[id];
      if (!(std::ifstream(thread->path() / "schedstat") >> now.running >> now.waiting)) now = earlier[id];
      sum.running += 1e-9 * std::max(now.running - earlier[id].running, 0.0);
      sum.waiting += 1e-9 * std::max(now.waiting - earlier[id].waiting, 0.0);
    }
  }
  return sum;
}

void ContentionMeter::look(double now) {
  if (now - looked_ < std::max(shortest_look_seconds, look_share * now)) return;
  const auto [running, waiting] = read_threads();
  const CoreTimes cores = read_cores();
  const double own = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  const double busy = cores.busy - std::exchange(busy_, cores.busy);
  const double stolen = cores.stolen - std::exchange(stolen_, cores.stolen);
  const double others = std::max(busy - running - (own - std::exchange(own_, own)), 0.0);
  const double since = std::exchange(looked_, now);
  if (since < 0) return;
  lost_ += std::min(waiting, others) + (busy > 0 ? stolen * std::min(running / busy, 1.0) : 0);
  ready_ += running + waiting;
  watched_ += now - since;
}

Contention ContentionMeter::so_far() const {
  constexpr double parallel_threads = 1.3;
  constexpr double most_share = 0.95;
  if (watched_ < least_watched_seconds) return {.has_neighbours = stolen_ > 0};
  return {std::min(lost_ / std::max(ready_, watched_), most_share), ready_ > parallel_threads * watched_,
          std::min(ready_ / watched_, 1.0), stolen_ > 0};
}

}  // namespace perfcast::collector
