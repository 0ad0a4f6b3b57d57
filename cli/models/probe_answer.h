// What every probe's answer says of the probe itself, with or without a model.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "forecast/probe/probe.h"

namespace perfcast::cli {

// To the fields of its prediction.
void add_probe_fields(const forecast::Probed& probed, bool lists_files, nlohmann::json& fields);

std::string pace_text(double seconds);

// Nothing for a job that is one loop and has not skipped.
void print_phases(const forecast::Probed& probed);

// The whole answer, for a probe that is not complete.
void print_lower_bound(const std::string& app, const forecast::Probed& probed, bool in_place);

// The lines before the request: the caveats, what was held back, and what became of a finished job's results.
void print_probe_lines(const forecast::Probed& probed, bool in_place);

// On standard error, where a job has ended in the probe and that is not its true end.
void show_last_lines(const forecast::Probed& probed);

}  // namespace perfcast::cli
