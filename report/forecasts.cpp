// How the forecasts of probes have fared against the runs that followed them.
#include <fmt/core.h>

#include <algorithm>

#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {

Section forecasts_section(const AppData& app) {
  Section section{"forecasts", "Forecasts, and the runs that followed"};
  if (app.scores.empty()) return section;
  std::vector<forecast::Score> scores = app.scores;
  std::ranges::sort(scores, std::greater(), &forecast::Score::started);
  PageTable table{{"run", "forecast", "interval", "limit", "took", "miss"}, "crrrrr"};
  for (const forecast::Score& score : scores) {
    const forecast::Interval& said = score.forecast.given;
    const bool is_whole = score.forecast.is_complete;
    table.rows.push_back(
        {{score.run.substr(0, 8), (is_whole ? "" : "≥ ") + time_text(said.median),
          is_whole ? fmt::format("{} to {}", time_text(said.low), time_text(said.high)) : "",
          is_whole ? time_text(said.limit) : "", (score.is_cut_short ? "≥ " : "") + time_text(score.seconds),
          is_whole ? fmt::format("{:+.1f}%", 100 * score.miss()) : ""}});
  }
  const forecast::TrackRecord record = forecast::track_record(scores);
  if (record.forecasts > 0) {
    section.finding = fmt::format(
        "{} missed by a median of {}. The interval held {}, and {} ran past the limit. ",
        tally(record.forecasts, "forecast"), share_text(record.median_miss), whole_text(record.inside),
        record.beyond_limit > 0 ? whole_text(record.beyond_limit) : "none");
  }
  if (record.lower_bounds > 0) {
    section.finding += fmt::format("Of {}, {} held.", tally(record.lower_bounds, "lower bound"),
                                   whole_text(record.lower_bounds - record.false_bounds));
  }
  section.figures.push_back({"Each forecast", "The newest is first.", table, Width::full});
  return section;
}

}  // namespace perfcast::report
