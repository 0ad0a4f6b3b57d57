#include "cli/runs/eta_text.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "base/duration.h"
#include "base/local_time.h"
#include "slurm/times.h"

namespace perfcast::cli {

std::string done_text(const forecast::Interval& eta, double elapsed) {
  return fmt::format("{:.0f}%", std::min(std::floor(100 * elapsed / eta.median), 99.0));
}

std::string interval_text(const forecast::Interval& eta, double elapsed) {
  return fmt::format("{} to {}", base::format_duration(std::max(eta.low - elapsed, 0.0)),
                     base::format_duration(eta.high - elapsed));
}

std::string end_text(const forecast::Interval& eta, double elapsed) {
  constexpr double day = 86400;
  const double left = eta.median - elapsed;
  if (left > 10 * 365 * day) return "in years";
  const std::tm today = base::local_time(std::time(nullptr));
  const std::tm end = base::local_time(std::time(nullptr) + std::lround(left));
  if (left > 6 * day) return fmt::format("{:%F}", end);
  return end.tm_yday == today.tm_yday ? fmt::format("{:%R}", end) : fmt::format("{:%a %R}", end);
}

std::string limit_text(const collector::TimeLimit& limit) {
  return fmt::format("its {} of {}", limit.slurm_job.empty() ? "--timeout" : "Slurm limit",
                     base::format_duration(limit.given));
}

std::string overrun_text(const forecast::Interval& eta, const collector::TimeLimit& limit) {
  const forecast::Overrun overrun = forecast::overrun_of(eta, limit);
  if (overrun == forecast::Overrun::no) return {};
  if (overrun == forecast::Overrun::possible) return "may overrun " + limit_text(limit);
  return fmt::format("will {}overrun {} by about {}", overrun == forecast::Overrun::likely ? "probably " : "",
                     limit_text(limit), base::format_duration(eta.median - limit.seconds));
}

std::string enough_text(const forecast::Interval& eta, const collector::TimeLimit& limit) {
  const double enough = limit.given + eta.limit - limit.seconds;
  return limit.slurm_job.empty() ? fmt::format("--timeout {:.0f}s", std::ceil(enough))
                                 : "--time=" + slurm::format_limit(enough);
}

}  // namespace perfcast::cli
