// What `predict` says of a probe with no model.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "forecast/probe/probe.h"

namespace perfcast::cli {

void print_first_run(const std::string& app, const forecast::Probed& probed,
                     const forecast::ProbeOptions& options);

// It has a projection.
nlohmann::json projection_json(const forecast::Probed& probed);

}  // namespace perfcast::cli
