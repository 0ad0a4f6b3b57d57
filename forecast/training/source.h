// A source: the model of another machine or time from which a new model starts.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "models/model.h"

namespace perfcast::forecast {

// Whether the source can say anything of runs with these parameters.
bool shares_parameters(const models::Model& source, const std::set<std::string>& parameters);

// The error for a source that can say nothing, naming both sides' parameters.
base::BadInput nothing_in_common(const models::Model& source, const std::set<std::string>& parameters);

// How much its source helped a model: a sentence for each part that had one.
std::vector<std::string> describe_help(const models::Model& model);

// The same as {"app", "machine", "runs", "weight", "ratio", "error_alone", "helped"}, of the probe's part if
// that had a source, with each part's own as "probe" and "parameters". Null without a source.
nlohmann::json help_json(const models::Model& model);

}  // namespace perfcast::forecast
