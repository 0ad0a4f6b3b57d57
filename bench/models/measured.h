// Tables of measured times, as examples for a model.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::bench {

// The folder's *.csv.xz, by name. There must be one.
std::vector<std::filesystem::path> measured_tables(const std::filesystem::path& folder);

// Rows without a time failed, and are left out.
std::vector<models::Example> read_examples(const std::string& path);

}  // namespace perfcast::bench
