// The sections of an app's report. One that has no data has no figures.
#pragma once

#include <vector>

#include "report/app.h"
#include "report/page.h"
#include "report/validation.h"

namespace perfcast::report {

using Shares = std::map<std::string, double>;

struct WeighedStudy {
  const study::Record* record;
  Shares shares;  // those that `tune` prints
};

struct Studies {
  std::vector<WeighedStudy> latest;  // the last first
  bool hold_most_runs = false;
};

Studies studies_of(const App& app);

Section accuracy_section(const App& app, const Validations& validations);
Section learning_section(const App& app, const Validations& validations);
Section drivers_section(const App& app, const Validations& validations, const Studies& studies);
Section scaling_section(const App& app, const Validations& validations);
Section layers_section(const App& app);
Section places_section(const App& app);
// One for each of the latest studies. Where most runs are of no study, one more for their parameters.
std::vector<Section> study_sections(const App& app, const Studies& studies);
Section history_section(const App& app);
Section machines_section(const App& app);

}  // namespace perfcast::report
