// Predictions from what the user says of a run.
#pragma once

#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "base/table/table.h"
#include "forecast/parameters/examples.h"
#include "models/model.h"

namespace perfcast::forecast {

// Throws BadInput if the model has none.
const models::ParameterModel& parameter_part(const models::Model& model);

// Throws BadInput for a parameter that the model does not know, or needs and is not given.
models::Prediction predict_from_parameters(const models::Model& model, const base::Params& params,
                                           double confidence);
std::vector<models::Prediction> predict_from_parameters(const models::Model& model,
                                                        const std::vector<base::Params>& all,
                                                        double confidence);

struct TableAnswers {
  base::Table table;  // as it was asked, with the fixed values in their columns
  // For each row.
  std::vector<base::Params> params;
  std::vector<models::Prediction> predictions;
};

// `fixed` holds for every row, and columns that are no parameters are passed over.
TableAnswers predict_from_table(const models::Model& model, const base::Table& table,
                                const base::Params& fixed, double confidence, const base::Warn& warn);

}  // namespace perfcast::forecast
