// What `predict` says of a probe with no model.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "forecast/probe/first_run.h"

namespace perfcast::cli {

void print_first_run(const std::string& app, const forecast::FirstRun& first,
                     const forecast::ProjectionOptions& options, bool in_place);

nlohmann::json projection_json(const forecast::Projection& projection,
                               const forecast::ProjectionOptions& options);

}  // namespace perfcast::cli
