#include "report/app_page.h"

#include <fmt/core.h>

#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {

Page app_page(const App& app) {
  const Validations validations = validate(app);
  const Studies studies = studies_of(app);
  Page page{app.name,
            fmt::format("{} on {}", tally(app.runs.size(), "run"), app.machine),
            {accuracy_section(app, validations), drivers_section(app, validations, studies),
             scaling_section(app, validations), layers_section(app), places_section(app)}};
  for (Section& section : study_sections(app, studies)) page.sections.push_back(std::move(section));
  page.sections.push_back(learning_section(app, validations));
  page.sections.push_back(history_section(app));
  page.sections.push_back(machines_section(app));
  return page;
}

}  // namespace perfcast::report
