// What drives the time: values and counts by their source line, and parameters.
#include <fmt/format.h>

#include <algorithm>

#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

constexpr size_t most_drivers = 10;
constexpr double least_driver_share = 0.0005;  // It would read as 0.0%.

InputName name_of_input(const Evidence& evidence, const std::string& input) {
  const auto found = evidence.names.find(input);
  const InputName name = found == evidence.names.end() ? InputName{input} : found->second;
  return {clipped(name.words), clipped(name.place)};
}

void add_drivers(Section& section, const char* title, const char* model, const Evidence& evidence,
                 const models::Regression& regression) {
  std::vector<models::Driver> drivers = regression.drivers();
  std::erase_if(drivers, [](const models::Driver& driver) { return driver.share < least_driver_share; });
  if (drivers.empty()) return;
  drivers.resize(std::min(drivers.size(), most_drivers));
  const bool has_places = !evidence.names.empty();
  Table table{{has_places ? "value or count" : "parameter", "share", "doubled"}, "crr"};
  for (const models::Driver& driver : drivers) {
    const InputName name = name_of_input(evidence, driver.input);
    const std::string doubled =
        std::isnan(driver.exponent) ? "" : fmt::format("× {:.2f}", std::exp2(driver.exponent));
    Row& row = table.rows.emplace_back(Row{{name.words, share_text(driver.share), doubled}, driver.share});
    if (has_places) row.cells.push_back(name.place);
  }
  if (has_places) {
    table.columns.emplace_back("source line");
    table.alignment += 'c';
  }
  section.figures.push_back(
      {title,
       fmt::format("Shares of the variation that a model of {} explains; its cross-validated error is {}. "
                   "“Doubled” is what twice the value does to the time, in its trend.",
                   model, share_text(regression.error())),
       std::nullopt, table});
  const InputName first = name_of_input(evidence, drivers.front().input);
  section.finding += fmt::format(
      "{}, {}{} counts most ({}). ", has_places ? "In the source" : "Of the parameters", first.words,
      first.place.empty() ? "" : " at " + first.place, share_text(drivers.front().share));
}

// The stored model, where it knows more runs or another machine.
const models::Regression* best_informed(const Evidence& evidence,
                                        const std::optional<Validation>& validation) {
  const auto& stored = evidence.stored;
  if (validation && (!stored || stored->examples() <= validation->regression.examples()))
    return &validation->regression;
  return stored ? &*stored : nullptr;
}

}  // namespace

Section drivers_section(const App& app, const Validations& validations) {
  Section section{"drivers", "What drives the time"};
  // A probe's model leans on the pace, which tells nothing of why a run is long.
  const bool instrumented =
      std::ranges::any_of(app.by_probe.names, [](const auto& input) { return !input.second.place.empty(); });
  if (instrumented && validations.by_source)
    add_drivers(section, "By source line", "values and counts", app.by_probe,
                validations.by_source->regression);
  if (const auto* probe = best_informed(app.by_probe, validations.by_probe);
      instrumented && probe && section.figures.empty())
    add_drivers(section, "By source line", "probes", app.by_probe, *probe);
  if (const auto* parameters = best_informed(app.by_parameters, validations.by_parameters))
    add_drivers(section, "By parameter", "the parameters", app.by_parameters, *parameters);
  return section;
}

}  // namespace perfcast::report
