// Adds runs that were measured elsewhere.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/formats/run_list.h"

namespace perfcast::collector {

// What a table says of a run, with each number in one spelling. Runs with one key are the same row.
std::string row_key(const base::Run& run);

// Adds the rows that the store lacks, and returns how many. Equal rows are repeats of a measurement, so
// they are counted: a file with three adds one to a store that has two. A parameter takes the spelling
// that the app's runs have where only the letter case or hyperfine's prefix differs.
size_t import_runs(Imported file, const std::string& app, const std::string& machine,
                   const std::filesystem::path& store_folder, const base::Warn& warn);

}  // namespace perfcast::collector
