// Runs from a file in any of the formats, and runs as a file.
#pragma once

#include "collector/formats/objectives.h"
#include "collector/formats/run_list.h"

namespace perfcast::collector {

std::vector<std::string> import_formats();
std::vector<std::string> export_formats();

// With an empty format, the file's start tells it. Throws BadInput.
Imported read_runs_file(const std::string& path, const std::string& format, const ImportChoices& choices,
                        const base::Warn& warn);

// `metric` names the time. Extra-P's formats leave the objectives out. Throws BadInput.
std::string format_runs(std::vector<base::Run> runs, const std::string& format, const std::string& metric,
                        const base::Warn& warn, const RunObjectives& objectives = {});

}  // namespace perfcast::collector
