// The latest scans of each app, among the records of a store's history.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "collector/store/store.h"
#include "forecast/scale/scan.h"

namespace perfcast::forecast {

// Throws Error.
void keep_scan(const Scan& scan, const std::filesystem::path& store);

// Of the selected app, the latest first.
std::vector<std::filesystem::path> scan_files(const std::filesystem::path& store,
                                              const collector::Selection& selection);

// Throws Error.
void remove_scan(const std::filesystem::path& file);

// Passes over those that are damaged.
std::optional<Scan> latest_scan(const std::filesystem::path& store, const collector::Selection& selection);

}  // namespace perfcast::forecast
