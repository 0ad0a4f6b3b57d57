// What `scale` says of a scan.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "forecast/scale/scan.h"

namespace perfcast::cli {

// `resources` are the options for sbatch that give the chosen count.
void print_scan(const forecast::Scan& scan, const forecast::Choice& choice, const std::string& resources);

nlohmann::json scan_json(const forecast::Scan& scan, const forecast::Choice& choice);

}  // namespace perfcast::cli
