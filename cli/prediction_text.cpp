#include "cli/prediction_text.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "cli/output.h"
#include "forecast/parameters/no_limit.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::cli {

std::string predicted_text(const models::Model& model, double value) {
  if (model.target.unit == models::TargetUnit::seconds) return base::format_duration(value);
  return model.target.unit == models::TargetUnit::bytes ? bytes_text(value) : fmt::format("{:.4g}", value);
}

nlohmann::json request_json(const models::Prediction& prediction) {
  return std::isfinite(prediction.limit) ? nlohmann::json(slurm::format_limit(prediction.limit)) : nullptr;
}

std::string request_text(const models::Prediction& prediction, const base::Params& params,
                         const std::optional<forecast::Memory>& memory) {
  if (prediction.no_limit)
    return "no limit can be given: " + printable(forecast::describe_no_limit(prediction, params));
  return "request --time=" + slurm::format_limit(prediction.limit) +
         (memory && std::isfinite(memory->limit) ? " --mem=" + slurm::format_memory(memory->limit) : "");
}

std::string and_memory_text(const std::optional<forecast::Memory>& memory) {
  if (!memory) return "";
  return fmt::format(" and {}{}{}", std::isfinite(memory->limit) ? "" : "at least ",
                     bytes_text(memory->bytes),
                     memory->gpu_bytes ? fmt::format(" ({} on a GPU)", bytes_text(*memory->gpu_bytes)) : "");
}

nlohmann::json memory_fields(const std::optional<forecast::Memory>& memory) {
  nlohmann::json fields = {
      {"memory_bytes", nullptr}, {"request_memory", nullptr}, {"gpu_memory_bytes", nullptr}};
  if (!memory) return fields;
  fields["memory_bytes"] = json_number(std::round(memory->bytes));
  if (std::isfinite(memory->limit)) fields["request_memory"] = slurm::format_memory(memory->limit);
  if (memory->gpu_bytes) fields["gpu_memory_bytes"] = json_number(*memory->gpu_bytes);
  return fields;
}

void warn_if_of_forecasts(const models::Model& model) {
  if (models::is_of_forecasts(model))
    warn("this model was learnt from probes' forecasts, and not from measured runs");
}

}  // namespace perfcast::cli
