// Predicted against measured, and the learning curve.
#include <fmt/format.h>

#include <algorithm>

#include "base/statistics.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

// A curve that falls by less while its runs double has levelled off.
constexpr double least_gain_from_doubling = 0.15;

struct Way {
  const char* basis;
  Colour colour;
  const Dataset& dataset;
  const std::optional<Validation>& validation;
};

std::vector<Way> ways_of(const AppData& app, const Validations& validations) {
  return {{"a probe", Colour::blue, app.by_probe, validations.by_probe},
          {"parameters", Colour::teal, app.by_parameters, validations.by_parameters}};
}

Plot agreement_plot(const AppData& app, const Way& way, const std::vector<Judged>& cases) {
  PlotSeries inside{"inside its interval", Mark::dots, way.colour};
  PlotSeries outside{"outside", Mark::dots, Colour::amber};
  for (const Judged& one : cases) {
    const std::string note = run_text(app.runs[way.dataset.runs[one.example]]);
    (one.is_inside() ? inside : outside)
        .points.push_back({one.measured, one.predicted, note, one.low, one.high});
  }
  const auto [least, most] = std::ranges::minmax(cases, {}, &Judged::measured);
  const PlotSeries exact{
      "exact", Mark::guide, Colour::grey, {{least.measured, least.measured}, {most.measured, most.measured}}};
  return {{"measured time", Unit::seconds, true},
          {"predicted time", Unit::seconds, true},
          {inside, outside, exact},
          "90% interval"};
}

std::string score_text(const std::vector<Judged>& cases) {
  const auto inside = static_cast<double>(std::ranges::count_if(cases, &Judged::is_inside));
  return fmt::format("The mean error is {}, and {} of them lie inside their 90% interval.",
                     share_text(mean_error(cases)), share_text(inside / static_cast<double>(cases.size())));
}

Figure validation_figure(const AppData& app, const Way& way) {
  const auto& [regression, held_back, cases, curve] = *way.validation;
  const std::string caption =
      held_back
          ? fmt::format("A model of {} chosen at random predicts {} that it never saw. {}",
                        tally(regression.examples(), "run"), tally(cases.size(), "other"), score_text(cases))
          : fmt::format(
                "Cross-validated: each of {} is predicted by a model fitted without it or its repeats. "
                "The mean error is {}. Bars are 90% intervals, set by the other runs' errors.",
                tally(cases.size(), "run"), share_text(mean_error(cases)));
  return {fmt::format("From {}", way.basis), caption, agreement_plot(app, way, cases)};
}

std::vector<Judged> since_training(const AppData& app, const Way& way) {
  if (!way.dataset.stored || !app.first_untrained) return {};
  std::vector<size_t> newer;
  for (size_t index = 0; index < way.dataset.runs.size(); ++index) {
    if (way.dataset.runs[index] >= *app.first_untrained) newer.push_back(index);
  }
  return models::judge(*way.dataset.stored, way.dataset.examples, newer);
}

PlotSeries curve_series(const Way& way) {
  const auto& [regression, held_back, cases, curve] = *way.validation;
  PlotSeries series{fmt::format("from {}", way.basis), Mark::line, way.colour};
  for (const auto& [runs, errors] : curve) {
    PlotPoint& point = series.points.emplace_back(PlotPoint{static_cast<double>(runs), base::median(errors)});
    point.note = "judged on other runs";
    if (errors.size() < 2) continue;
    point.low = std::ranges::min(errors);
    point.high = std::ranges::max(errors);
  }
  series.points.push_back({static_cast<double>(regression.examples()), mean_error(cases),
                           held_back ? "judged on other runs" : "cross-validated"});
  const auto& stored = way.dataset.stored;
  if (stored && stored->examples() > regression.examples() && !stored->help())
    series.points.push_back(
        {static_cast<double>(stored->examples()), stored->error(), "the stored model, cross-validated"});
  return series;
}

std::string curve_finding(const PlotSeries& series, size_t recorded) {
  const PlotPoint& first = series.points.front();
  const PlotPoint& last = series.points.back();
  std::string finding =
      fmt::format("The error {} is {} with {} runs and {} with {}.", series.name, share_text(first.y),
                  first.x, share_text(last.y), whole_text(static_cast<size_t>(last.x)));
  if (static_cast<double>(recorded) >= 2 * last.x)
    return finding +
           fmt::format(" This report fits no larger model, but “perfcast train” can learn from all {}.",
                       whole_text(recorded));
  const auto half = std::ranges::find_if(series.points.rbegin(), series.points.rend(),
                                         [&](const PlotPoint& point) { return 2 * point.x <= last.x; });
  if (half == series.points.rend()) return finding;
  return finding + (last.y < (1 - least_gain_from_doubling) * half->y
                        ? " It is still falling, so more runs should help."
                        : " The last half of the runs gained little.");
}

}  // namespace

Section accuracy_section(const AppData& app, const Validations& validations) {
  Section section{"accuracy", "Predicted against measured"};
  std::vector<std::string> errors;
  std::vector<Figure> later_figures;
  std::string later_finding;
  for (const Way& way : ways_of(app, validations)) {
    if (way.validation) {
      const std::string error = share_text(mean_error(way.validation->cases));
      section.figures.push_back(validation_figure(app, way));
      section.facts.push_back({fmt::format("Error from {}", way.basis), error, "the mean, on unseen runs"});
      const size_t fitted = way.validation->regression.examples();
      errors.push_back(fmt::format(
          "{} from {}{}", error, way.basis,
          way.validation->held_back ? fmt::format(" (after learning from only {} runs)", fitted) : ""));
    }
    const std::vector<Judged> later = since_training(app, way);
    if (later.empty()) continue;
    later_figures.push_back({fmt::format("From {}, since training", way.basis),
                             fmt::format("The stored model predicts the {} recorded after it was trained. {}",
                                         tally(later.size(), "run"), score_text(later)),
                             agreement_plot(app, way, later)});
    if (later_finding.empty()) {
      later_finding = fmt::format("The stored model is off by {} on the {} since its training, from {}.",
                                  share_text(mean_error(later)), tally(later.size(), "run"), way.basis);
    }
  }
  if (!errors.empty()) {
    section.finding =
        fmt::format("On runs that a model has not seen, predictions are off by {}, on average. ",
                    fmt::join(errors, " and by "));
  }
  section.finding += later_finding;
  std::ranges::move(later_figures, std::back_inserter(section.figures));
  return section;
}

Section learning_section(const AppData& app, const Validations& validations) {
  Section section{"learning", "Learning curve"};
  Plot plot{{"runs learnt from", Unit::number, true},
            {"mean error", Unit::fraction, true},
            {},
            "range of three choices"};
  for (const Way& way : ways_of(app, validations)) {
    if (way.validation && !way.validation->curve.empty()) plot.series.push_back(curve_series(way));
  }
  if (plot.series.empty()) return section;
  section.finding =
      curve_finding(plot.series.front(), std::ranges::count(app.runs, base::Status::ok, &base::Run::status));
  section.figures.push_back(
      {"Error by the number of runs",
       "Each model learns from runs chosen at random, and is judged on runs that it has not "
       "seen. Bars span three such choices.",
       plot, Width::full});
  return section;
}

}  // namespace perfcast::report
