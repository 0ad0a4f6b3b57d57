#include "cli/prediction_text.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "cli/output.h"
#include "forecast/parameters/no_limit.h"
#include "slurm/times.h"

namespace perfcast::cli {

std::string predicted_text(const models::Model& model, double value) {
  if (model.target.unit == models::TargetUnit::seconds) return base::format_duration(value);
  return model.target.unit == models::TargetUnit::bytes ? bytes_text(value) : fmt::format("{:.4g}", value);
}

nlohmann::json request_json(const models::Prediction& prediction) {
  return std::isfinite(prediction.limit) ? nlohmann::json(slurm::format_limit(prediction.limit)) : nullptr;
}

std::string request_text(const models::Prediction& prediction, const base::Params& params) {
  if (prediction.no_limit)
    return "no limit can be given: " + printable(forecast::describe_no_limit(prediction, params));
  return "request --time=" + slurm::format_limit(prediction.limit);
}

}  // namespace perfcast::cli
