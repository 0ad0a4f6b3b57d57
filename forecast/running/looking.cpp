#include "forecast/running/looking.h"

#include <algorithm>
#include <ctime>
#include <thread>

namespace perfcast::forecast {
namespace {

// It looks each time the run has grown by a twentieth, within these limits.
constexpr double look_share = 0.05;
constexpr double shortest_look_seconds = 0.25;
constexpr double longest_look_seconds = 30;
// The job may fill every core, so looking takes at most this share of one.
constexpr double looking_cpu_share = 0.005;

}  // namespace

double usual_pause(double elapsed) {
  return std::clamp(look_share * elapsed, shortest_look_seconds, longest_look_seconds);
}

void keep_looking(const std::filesystem::path& folder,
                  const std::function<NextLook(const collector::RunningJob&, double)>& look) {
  double last_cost = 0;
  for (double pause = shortest_look_seconds;;) {
    std::this_thread::sleep_for(std::chrono::duration<double>(pause));
    const std::clock_t before = std::clock();
    std::optional<collector::RunningJob> job;
    try {
      job = collector::find_running_job(folder);
    } catch (const std::runtime_error&) {
      continue;  // A network file system may answer next time.
    }
    if (!job) return;
    const NextLook next = look(*job, pause);
    // The smaller of two, as one look may also read the model, or every rank.
    const double cost = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    pause = std::min(std::max(next.wanted, std::min(cost, last_cost) / looking_cpu_share),
                     std::max(next.latest, shortest_look_seconds));
    last_cost = cost;
  }
}

}  // namespace perfcast::forecast
