// A baseline's samples as JSON.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/gate/sample.h"

namespace perfcast::collector {

// The runs must have succeeded.
std::string baseline_text(const std::vector<Sample>& samples);

// An empty file, as from mktemp, has none. Throws BadInput for one that is no baseline, or is of a newer
// version.
std::vector<Sample> read_baseline_file(const std::filesystem::path& file);

}  // namespace perfcast::collector
