// A model's prediction as people read it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/run.h"
#include "forecast/memory/memory.h"
#include "models/model.h"

namespace perfcast::cli {

// In the unit of the model's target.
std::string predicted_text(const models::Model& model, double value);

// The value for sbatch --time; null where there is no limit.
nlohmann::json request_json(const models::Prediction& prediction);

// "request --time=00:15:00 --mem=14G", or that there is no limit and why. `params` are the question's.
std::string request_text(const models::Prediction& prediction, const base::Params& params,
                         const std::optional<forecast::Memory>& memory = std::nullopt);

// " and 11.2 GiB", with the GPU's; empty where it is not known.
std::string and_memory_text(const std::optional<forecast::Memory>& memory);

// `memory_bytes`, `request_memory` and `gpu_memory_bytes`, each of which may be null.
nlohmann::json memory_fields(const std::optional<forecast::Memory>& memory);

void warn_if_of_forecasts(const models::Model& model);

}  // namespace perfcast::cli
