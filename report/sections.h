// The sections of an app's report. One that has no data has no figures.
#pragma once

#include <vector>

#include "report/app.h"
#include "report/page.h"
#include "report/validation.h"

namespace perfcast::report {

Section accuracy_section(const App& app, const Validations& validations);
Section learning_section(const App& app, const Validations& validations);
Section drivers_section(const App& app, const Validations& validations);
Section scaling_section(const App& app, const Validations& validations);
Section layers_section(const App& app);
Section places_section(const App& app);
// One for each of the latest studies. Where most runs are of no study, one more for their parameters.
std::vector<Section> study_sections(const App& app);
Section history_section(const App& app);
Section machines_section(const App& app);

}  // namespace perfcast::report
