// What drives the time: values and counts by their source line, and parameters.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

constexpr size_t most_drivers = 10;
constexpr double least_driver_share = 0.0005;  // It would read as 0.0%.

void add_drivers(Section& section, const char* title, const std::string& basis, const Dataset& dataset,
                 std::vector<models::Driver> drivers) {
  std::erase_if(drivers, [](const models::Driver& driver) { return driver.share < least_driver_share; });
  if (drivers.empty()) return;
  drivers.resize(std::min(drivers.size(), most_drivers));
  const bool has_places = !dataset.names.empty();
  PageTable table{{has_places ? "value or count" : "parameter", "share", "doubled"}, "crr"};
  for (const models::Driver& driver : drivers) {
    const InputName name = name_of_input(dataset, driver.input);
    const std::string doubled =
        std::isnan(driver.exponent) ? "" : fmt::format("× {:.2f}", std::exp2(driver.exponent));
    PageRow& row =
        table.rows.emplace_back(PageRow{{name.words, share_text(driver.share), doubled}, driver.share});
    if (has_places) row.cells.push_back(name.place);
  }
  if (has_places) {
    table.columns.emplace_back("source line");
    table.alignment += 'c';
  }
  section.figures.push_back(
      {title, basis + " “Doubled” is what twice the value does to the time, in its trend.", table});
  const InputName first = name_of_input(dataset, drivers.front().input);
  section.finding += fmt::format(
      "{}, {}{} counts most ({}). ", has_places ? "In the source" : "Of the parameters", first.words,
      first.place.empty() ? "" : " at " + first.place, share_text(drivers.front().share));
}

void add_model(Section& section, const char* title, const char* model, const Dataset& dataset,
               const models::Regression& regression) {
  add_drivers(
      section, title,
      fmt::format("Shares of the variation that a model of {} explains; its cross-validated error is {}.",
                  model, share_text(regression.error())),
      dataset, regression.drivers());
}

void add_study(Section& section, const AppData& app, const Shares& shares,
               const models::Regression* regression) {
  const std::vector<models::Driver> trends =
      regression ? regression->drivers() : std::vector<models::Driver>();
  std::vector<models::Driver> drivers;
  for (const auto& [parameter, share] : shares) {
    const auto trend = std::ranges::find(trends, parameter, &models::Driver::input);
    drivers.push_back({parameter, share, trend == trends.end() ? NAN : trend->exponent});
  }
  std::ranges::stable_sort(drivers, std::greater(), &models::Driver::share);
  add_drivers(section, "By parameter",
              "Shares of the variation in the latest study, over the values that it tried.",
              app.by_parameters, drivers);
}

// The stored model, where it knows more runs or another machine.
const models::Regression* best_informed(const Dataset& dataset, const std::optional<Validation>& validation) {
  const auto& stored = dataset.stored;
  if (validation && (!stored || stored->examples() <= validation->regression.examples()))
    return &validation->regression;
  return stored ? &*stored : nullptr;
}

}  // namespace

InputName name_of_input(const Dataset& dataset, const std::string& input) {
  const InputName name = dataset.names.contains(input) ? dataset.names.at(input) : InputName{input};
  return {clipped(name.words), clipped(name.place)};
}

Section drivers_section(const AppData& app, const Validations& validations, const Studies& studies) {
  Section section{"drivers", "What drives the time"};
  // A probe's model leans on the pace, which tells nothing of why a run is long.
  const bool instrumented =
      std::ranges::any_of(app.by_probe.names, [](const auto& input) { return !input.second.place.empty(); });
  if (instrumented && validations.by_source)
    add_model(section, "By source line", "values and counts", app.by_probe,
              validations.by_source->regression);
  if (const auto* probe = best_informed(app.by_probe, validations.by_probe);
      instrumented && probe && section.figures.empty())
    add_model(section, "By source line", "probes", app.by_probe, *probe);
  // A parameter has one share on the page. A model of a search's runs would weigh the parameters by where the
  // search went; the study's section has the shares of any other objective.
  const auto* parameters = best_informed(app.by_parameters, validations.by_parameters);
  if (studies.latest.empty() || studies.latest.front().shares.empty()) {
    if (parameters) add_model(section, "By parameter", "the parameters", app.by_parameters, *parameters);
  } else if (studies.latest.front().record->recipe.objective.is_wall_time()) {
    add_study(section, app, studies.latest.front().shares, parameters);
  }
  return section;
}

}  // namespace perfcast::report
