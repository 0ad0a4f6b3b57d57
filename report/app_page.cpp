#include "report/app_page.h"

#include <fmt/core.h>

#include <future>

#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

std::optional<Validation> validate_in_source(Dataset dataset) {
  for (models::Example& example : dataset.examples) {
    for (const std::string& effect : dataset.symptoms) example.question.inputs.erase(effect);
  }
  dataset.options.estimates.clear();
  return models::validate(dataset.examples, {.fit = dataset.options, .with_curve = false});
}

}  // namespace

Page app_page(const AppData& app) {
  if (app.runs.empty()) return {app.name, "probed on " + app.machine, {scan_section(app)}};
  auto by_source = std::async(std::launch::async, validate_in_source, app.by_probe);
  const Validations validations = {models::validate(app.by_parameters.examples, {app.by_parameters.options}),
                                   models::validate(app.by_probe.examples, {app.by_probe.options}),
                                   by_source.get()};
  const Studies studies = studies_of(app);
  Page page{
      app.name,
      fmt::format("{} on {}", tally(app.runs.size(), "run"), app.machine),
      {accuracy_section(app, validations), forecasts_section(app), drivers_section(app, validations, studies),
       scan_section(app), scaling_section(app, validations), layers_section(app), places_section(app)}};
  for (Section& section : study_sections(app, studies)) page.sections.push_back(std::move(section));
  page.sections.push_back(learning_section(app, validations));
  page.sections.push_back(history_section(app));
  page.sections.push_back(machines_section(app));
  return page;
}

}  // namespace perfcast::report
