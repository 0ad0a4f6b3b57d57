// The sections of an app's report. One that has no data has no figures.
#pragma once

#include <vector>

#include "models/validation.h"
#include "report/app.h"
#include "report/page.h"

namespace perfcast::report {

using models::Judged;
using models::Validation;

struct Validations {
  std::optional<Validation> by_parameters;
  std::optional<Validation> by_probe;
  std::optional<Validation> by_source;  // as by probe, without its symptoms; it has no curve
};

using Shares = std::map<std::string, double>;

struct WeighedStudy {
  const study::StudyRecord* record;
  Shares shares;  // those that `tune` prints
};

struct Studies {
  std::vector<WeighedStudy> latest;  // the last first
  bool hold_most_runs = false;
};

Studies studies_of(const AppData& app);

// As a page shows it.
InputName name_of_input(const Dataset& dataset, const std::string& input);

struct Measured {
  const base::Params* params;
  double value = 0;
};

// Adds a figure for each parameter that varies, the strongest first: by `shares` where there are any. Also
// adds to the finding.
void add_effects(Section& section, const std::vector<Measured>& measured, const PlotAxis& measure,
                 const Shares& shares);

Section accuracy_section(const AppData& app, const Validations& validations);
Section learning_section(const AppData& app, const Validations& validations);
Section drivers_section(const AppData& app, const Validations& validations, const Studies& studies);
Section scaling_section(const AppData& app, const Validations& validations);
Section scan_section(const AppData& app);
Section forecasts_section(const AppData& app);
Section layers_section(const AppData& app);
Section places_section(const AppData& app);
// One for each of the latest studies. Where most runs are of no study, one more for their parameters.
std::vector<Section> study_sections(const AppData& app, const Studies& studies);
Section history_section(const AppData& app);
Section machines_section(const AppData& app);

}  // namespace perfcast::report
