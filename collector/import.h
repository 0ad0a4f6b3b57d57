// Adds runs that were measured elsewhere.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/run.h"

namespace perfcast::collector {

// Adds the rows that the store lacks, and returns how many. Equal rows are repeats of a measurement, so
// they are counted: a file with three adds one to a store that has two. A parameter takes the spelling
// that the app's runs have where only the letter case differs.
size_t import_runs(std::vector<Run> rows, const std::string& app, const std::string& machine,
                   const std::filesystem::path& store_folder, const base::Warn& warn);

}  // namespace perfcast::collector
