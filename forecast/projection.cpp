#include "forecast/projection.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "forecast/probe_training.h"

namespace perfcast::forecast {

Projected project(const collector::Timeline& timeline, double now, const ProjectionOptions& /*options*/) {
  constexpr double margin = 0.2;  // of the time that is left
  std::optional<Projection> latest;
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::Series& loop : process.series) {
      if (loop.ticks.size() < 2) continue;
      const auto bound = std::ranges::find(process.series, loop.name + ".bound1", &trace::Series::name);
      const auto cursor = std::ranges::find(process.series, loop.name + ".cursor1", &trace::Series::name);
      if (bound == process.series.end() || cursor == process.series.end()) continue;
      const trace::Sample first = cursor->changes.front();
      const trace::Sample last = cursor->changes.back();
      const double left = (bound->changes.back().value - last.value) * (last.seconds - first.seconds) /
                          (last.value - first.value);
      const double end = process.started - timeline.launched + last.seconds + left;
      if (!std::isfinite(end) || end <= now || (latest && latest->seconds > end)) continue;
      const double count = loop.changes.back().value;
      const double pace = (last.seconds - loop.ticks.front().seconds) / count;
      const auto source = loop.name == "progress" ? Followed::Source::output : Followed::Source::loop;
      latest = {end,
                end - margin * (end - now),
                end + margin * (end - now),
                end + 2 * margin * (end - now),
                now / end,
                {source, loop.name, loop.file, loop.line},
                count,
                count + left / pace,
                pace};
    }
  }
  return {latest, latest ? "" : "no loop has run long enough to show its pace"};
}

std::string describe(const Followed& followed) {
  if (followed.source == Followed::Source::output) return "the job's output";
  if (followed.source == Followed::Source::calls) return "calls of " + followed.name;
  return fmt::format("the loop at {}:{}", source_name(followed.file), followed.line);
}

}  // namespace perfcast::forecast
